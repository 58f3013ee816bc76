//! What to fit, with the defaults and the checks.

mod choices;
mod memory;

use std::collections::BTreeMap;

pub(crate) use choices::Loss;
pub use choices::{Kernel, Landmarks, Method, Metric, Multiclass, Rule, Scale};
pub(crate) use memory::{Form, Size};

use crate::{Error, Label, Result};

/// The parameters of a model. A field left `None` takes its default in [`fit`](Self::fit), and is
/// tuned in a [`Search`](crate::Search).
///
/// The first plane of a pair lies near the later of its two classes, and the second near the
/// earlier.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The method.
    pub method: Method,
    /// The kernel. Default: Gaussian, but a search that is given no γ takes [`Kernel::Auto`].
    pub kernel: Option<Kernel>,
    /// The kernel's γ. Default: 1 / features, or 1 on rows of length 1.
    pub gamma: Option<f64>,
    /// The polynomial's degree. Default: 3.
    pub degree: u32,
    /// The polynomial's constant term. Default: 1.
    pub coef0: f64,
    /// The number of landmarks of a kernel. Default: up to 1,000.
    pub landmarks: Landmarks,
    /// How hard the first plane pushes the other class away. Default: 2⁻⁶ if linear, but 1
    /// on rows of length 1; 1 with [`Kernel::Auto`]; else ¼.
    pub c1: Option<f64>,
    /// The same for the second plane.
    pub c2: Option<f64>,
    /// The first plane's ridge. Default: for ILSTSVM and SMI-ILSTSVM, ½ if linear, but 1 on rows
    /// of length 1, and else ⅛; for the other methods 0, but 1 for linear TWSVM on such rows.
    /// With [`Kernel::Auto`] it multiplies the ridge that was learned with the map, which is also
    /// the default and what stands in for 0.
    pub c3: Option<f64>,
    /// The second plane's ridge.
    pub c4: Option<f64>,
    /// The decision rule. Default: residual.
    pub rule: Option<Rule>,
    /// The scaling. Default: [`Scale::Auto`], which standardises all but text.
    pub scale: Scale,
    /// Whether every class gets the same total weight. Default: no.
    pub balanced: Option<bool>,
    /// What the weight of each row of a class is multiplied by. Default: 1.
    pub class_weights: BTreeMap<Label, f64>,
    /// The scheme for more than two classes. Default: [`Multiclass::Auto`], which is pairs for all
    /// but text.
    pub multiclass: Multiclass,
    /// Fixes the landmarks, the folds and TWSVM's order of rows. Default: 0.
    pub seed: u64,
    /// The relative duality gap at which TWSVM, and any method on wide sparse rows, stops.
    /// Default: 1e-4.
    pub tolerance: f64,
    /// The most passes over the rows that either makes for a plane. Default: 2,000.
    pub max_passes: usize,
    /// Keep only this many of the latest rows. Default: all rows.
    pub window: Option<usize>,
    /// Have a stream choose its own memory and renew its own features, to follow drift. It also
    /// chooses γ, c, the ridge, the rule and the scaling, and cannot forget or merge. Default: no.
    pub auto_window: bool,
    /// Keep a fingerprint of each row, of five bytes and any weight, so that forgetting a row
    /// that was never learned is refused. An endless stream may do without. Default: yes.
    pub ledger: bool,
}

/// The four penalties of a pair of planes: see the fields of [`Params`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Penalties {
    /// The first plane's push.
    pub c1: f64,
    /// The second plane's push.
    pub c2: f64,
    /// The first plane's ridge.
    pub c3: f64,
    /// The second plane's ridge.
    pub c4: f64,
}

impl Default for Params {
    fn default() -> Self {
        Self::new(Method::default())
    }
}

macro_rules! setters {
    ($($field:ident: $type:ty),*) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
        #[must_use]
        pub fn $field(mut self, $field: $type) -> Self {
            self.$field = $field.into();
            self
        }
    )*};
}

impl Params {
    /// The defaults of a method.
    pub fn new(method: Method) -> Self {
        Self {
            method,
            kernel: None,
            gamma: None,
            degree: 3,
            coef0: 1.0,
            landmarks: Landmarks::default(),
            c1: None,
            c2: None,
            c3: None,
            c4: None,
            rule: None,
            scale: Scale::default(),
            balanced: None,
            class_weights: BTreeMap::new(),
            multiclass: Multiclass::default(),
            seed: 0,
            tolerance: 1e-4,
            max_passes: 2000,
            window: None,
            auto_window: false,
            ledger: true,
        }
    }

    setters!(method: Method, kernel: Kernel, gamma: f64, degree: u32, coef0: f64, landmarks: Landmarks,
        c1: f64, c2: f64, c3: f64, c4: f64, rule: Rule, scale: Scale, balanced: bool, class_weights: BTreeMap<Label, f64>,
        multiclass: Multiclass, seed: u64, tolerance: f64, max_passes: usize, window: usize, auto_window: bool, ledger: bool);

    /// Sets c₁ and c₂.
    #[must_use]
    pub fn c(self, c: f64) -> Self {
        self.c1(c).c2(c)
    }

    /// Sets c₃ and c₄.
    #[must_use]
    pub fn ridge(self, ridge: f64) -> Self {
        self.c3(ridge).c4(ridge)
    }

    /// Sets c₁ to c₄.
    #[must_use]
    pub fn with_penalties(self, penalties: Penalties) -> Self {
        self.c1(penalties.c1)
            .c2(penalties.c2)
            .c3(penalties.c3)
            .c4(penalties.c4)
    }

    /// c₁ to c₄, with defaults for those that are not set.
    pub fn penalties(&self) -> Penalties {
        let (c, ridge) = if self.is_linear() && !self.scale.has_unit_rows() {
            (1.0 / 64.0, 0.5)
        } else if self.is_linear() || self.is_learned() {
            (1.0, 1.0)
        } else {
            (0.25, 0.125)
        };
        // Text has more columns than rows, and there the bare hinge has no one best plane.
        let is_text = self.is_linear() && self.scale.has_unit_rows();
        let has_ridge = self.method.has_ridge() || (is_text && self.method == Method::Twsvm);
        let ridge = if has_ridge { ridge } else { 0.0 };
        self.penalties_or(Penalties {
            c1: c,
            c2: c,
            c3: ridge,
            c4: ridge,
        })
    }

    /// The penalties that are set, and for the rest those of `open`.
    pub(crate) fn penalties_or(&self, open: Penalties) -> Penalties {
        Penalties {
            c1: self.c1.unwrap_or(open.c1),
            c2: self.c2.unwrap_or(open.c2),
            c3: self.c3.unwrap_or(open.c3),
            c4: self.c4.unwrap_or(open.c4),
        }
    }

    /// These parameters with the kernel that a search takes.
    pub(crate) fn for_search(&self) -> Self {
        let is_open = self.gamma.is_none() && self.landmarks != Landmarks::All && !self.auto_window;
        self.clone().kernel(
            self.kernel
                .unwrap_or(if is_open { Kernel::Auto } else { Kernel::Rbf }),
        )
    }

    pub(crate) fn is_learned(&self) -> bool {
        self.kernel == Some(Kernel::Auto)
    }

    pub(crate) fn is_linear(&self) -> bool {
        self.kernel == Some(Kernel::Linear)
    }

    pub(crate) fn is_balanced(&self) -> bool {
        self.balanced == Some(true)
    }

    /// The scheme for more than two classes, which is never `Auto`.
    pub(crate) fn scheme(&self) -> Multiclass {
        (self.multiclass).or(match self.is_linear() && self.scale.has_unit_rows() {
            true => Multiclass::Rest,
            false => Multiclass::Pairs,
        })
    }

    /// These parameters with defaults for the penalties, the rule, the scheme and the class weights.
    pub(crate) fn completed(&self) -> Self {
        let rule = self.rule.unwrap_or_default();
        self.clone()
            .with_penalties(self.penalties())
            .rule(rule)
            .multiclass(self.scheme())
            .balanced(self.is_balanced())
    }

    /// Names the first parameter that is out of range. Every fit calls this.
    pub fn check(&self) -> Result<()> {
        let require = |holds: bool, name, expected, given: &dyn ToString| match holds {
            true => Ok(()),
            false => Err(Error::parameter(name, expected, given.to_string())),
        };
        let positive = |name, value: f64| {
            require(
                value > 0.0 && value.is_finite(),
                name,
                "a finite number above 0",
                &value,
            )
        };
        let not_negative = |name, value: f64| {
            require(
                value >= 0.0 && value.is_finite(),
                name,
                "a finite number of 0 or more",
                &value,
            )
        };
        let Penalties { c1, c2, c3, c4 } = self.penalties();
        positive("c1 (c)", c1)?;
        positive("c2 (c)", c2)?;
        for (name, ridge) in [("c3 (ridge)", c3), ("c4 (ridge)", c4)] {
            match self.method {
                Method::Lstsvm | Method::Wlstsvm => {
                    require(
                        ridge == 0.0,
                        name,
                        "0 for lstsvm and wlstsvm (ilstsvm has a ridge)",
                        &ridge,
                    )?;
                }
                Method::SmiIlstsvm => positive(name, ridge)?,
                Method::Ilstsvm | Method::Twsvm => not_negative(name, ridge)?,
            }
        }
        self.gamma
            .map_or(Ok(()), |gamma| positive("gamma", gamma))?;
        (self.class_weights.values())
            .try_for_each(|&weight| not_negative("a class weight", weight))?;
        if let Some(gamma) = self.gamma {
            require(
                !self.is_learned(),
                "gamma",
                "unset with the kernel auto, which learns its own width",
                &gamma,
            )?;
        }
        not_negative("coef0", self.coef0)?;
        positive("tolerance", self.tolerance)?;
        require(self.degree > 0, "degree", "1 or more", &self.degree)?;
        require(
            self.landmarks.at_most() > 0,
            "landmarks",
            "1 or more",
            &self.landmarks,
        )?;
        require(
            self.max_passes > 0,
            "max_passes",
            "1 or more",
            &self.max_passes,
        )?;
        if let Some(window) = self.window {
            require(window > 1, "window", "2 or more", &window)?;
            require(
                !self.auto_window,
                "window",
                "unset if it is automatic",
                &window,
            )?;
            self.check_incremental()?;
        }
        if self.auto_window {
            let kernel = self.kernel.unwrap_or_default();
            require(
                matches!(kernel, Kernel::Rbf | Kernel::Linear),
                "kernel",
                "rbf or linear with an automatic window",
                &kernel,
            )?;
            self.check_incremental()?;
        }
        Ok(())
    }

    pub(crate) fn check_incremental(&self) -> Result<()> {
        self.method
            .is_incremental()
            .then_some(())
            .ok_or(Error::NotIncremental(self.method.name()))
    }
}
