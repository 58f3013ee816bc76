//! Figure 1: two classes on crossing lines, with clean and with flipped labels.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::index;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;
use serde::Serialize;
use twinsvm::{Dataset, Kernel, Model, Plane, Rows, linear_svm};

use crate::chart::{Figure, GREY, INK, Mark, Panel, Series, colour};
use crate::plot::Map;
use crate::protocol::{Folds, Recipe, accuracy};
use crate::stats::{mean, std_dev};
use crate::table::Table;
use crate::text::{percent, with_spread};
use crate::{Contender, Error, Progress, Watcher};

const DRAWS: usize = 40;
const TRAIN_ROWS: usize = 200;
const TEST_ROWS: usize = 2000;
const FLIPPED: usize = TRAIN_ROWS / 10;
const SCATTER: f64 = 0.08;
const SVM_PENALTY: f64 = 1.0;

/// The methods of the paper's comparison.
pub(super) const METHODS: [Contender; 4] = [
    Contender::Twsvm,
    Contender::Lstsvm,
    Contender::Wlstsvm,
    Contender::SmiIlstsvm,
];

/// One classifier's accuracy on fresh clean points, for each draw of the training data.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Scores {
    /// `None` is the ordinary linear SVM.
    pub method: Option<Contender>,
    pub clean: Vec<f64>,
    pub noisy: Vec<f64>,
}

#[derive(Serialize)]
pub(super) struct Crossed {
    scores: Vec<Scores>,
    #[serde(skip)]
    panels: Vec<Panel>,
}

struct Draw<'a> {
    clean: Dataset<'a>,
    noisy: Dataset<'a>,
    flipped: Vec<usize>,
    test: Dataset<'a>,
    seed: u64,
}

/// Whether a row is on the rising line, which is class A. The lines take turns.
fn rises(row: usize) -> bool {
    row % 2 == 1
}

/// Training points, and after them test points.
fn points(random: &mut Xoshiro256PlusPlus) -> Vec<[f64; 2]> {
    let point = |row| {
        let x: f64 = random.random_range(-0.8..1.2);
        let error: f64 = random.sample(StandardNormal);
        [x, if rises(row) { x } else { -x } + SCATTER * error]
    };
    (0..TRAIN_ROWS + TEST_ROWS).map(point).collect()
}

impl<'a> Draw<'a> {
    fn new(
        points: &'a [[f64; 2]],
        random: &mut Xoshiro256PlusPlus,
    ) -> Result<Self, twinsvm::Error> {
        let labels: Vec<bool> = (0..points.len()).map(rises).collect();
        let flipped = index::sample(random, TRAIN_ROWS, FLIPPED).into_vec();
        let noisy: Vec<bool> = (0..TRAIN_ROWS)
            .map(|row| rises(row) != flipped.contains(&row))
            .collect();
        Ok(Self {
            clean: Dataset::new(&points[..TRAIN_ROWS], &labels[..TRAIN_ROWS])?,
            noisy: Dataset::new(&points[..TRAIN_ROWS], &noisy)?,
            flipped,
            test: Dataset::new(&points[TRAIN_ROWS..], &labels[TRAIN_ROWS..])?,
            seed: random.random(),
        })
    }

    fn train(&self, noisy: bool) -> &Dataset<'a> {
        if noisy { &self.noisy } else { &self.clean }
    }

    /// Tuned by the protocol of the tables, on the training labels alone.
    fn fit(&self, contender: Contender, noisy: bool) -> Result<Model, twinsvm::Error> {
        let (train, seed) = (self.train(noisy), self.seed);
        let recipe = Recipe {
            contender,
            kernel: Kernel::Linear,
            landmark_cap: None,
            seed,
        };
        let chosen = recipe
            .searched_as()
            .search(&Folds::new(train, 1.0, seed), || ())?;
        recipe.fit(chosen, train)
    }

    fn score(&self, method: Option<Contender>, noisy: bool) -> Result<f64, twinsvm::Error> {
        if let Some(contender) = method {
            return accuracy(&self.fit(contender, noisy)?, &self.test);
        }
        let plane = linear_svm(self.train(noisy), SVM_PENALTY)?;
        let found = sides(&plane, self.test.rows());
        let right = found
            .iter()
            .zip(self.test.ids())
            .filter(|(found, truth)| found == truth);
        Ok(right.count() as f64 / found.len() as f64)
    }

    fn panel(&self, scores: &Scores, noisy: bool) -> Result<Panel, twinsvm::Error> {
        let train = self.train(noisy);
        let mut map = Map::new(train, ["", ""]);
        if let Some(contender) = scores.method {
            map.draw_model(&self.fit(contender, noisy)?)?;
        } else {
            let plane = linear_svm(train, SVM_PENALTY)?;
            map.draw_regions(|rows| Ok(sides(&plane, rows)))?;
            map.draw_zeros(&[INK], 1, |rows| Ok(values(&plane, rows)))?;
        }
        let (labels, draws) = if noisy {
            ("noisy", &scores.noisy)
        } else {
            ("clean", &scores.clean)
        };
        let title = format!("{}, {labels} labels", scores.name());
        let subtitle = format!(
            "{}% here, {}% over {DRAWS} draws",
            percent(draws[0]),
            percent(mean(draws))
        );
        let mut panel = map.finish(train.classes(), title, subtitle);
        if noisy {
            let place = |&row: &usize| (train.rows().get(row, 0), train.rows().get(row, 1));
            panel.series.push(Series::new(
                Mark::Rings,
                INK,
                self.flipped.iter().map(place),
            ));
        }
        Ok(panel)
    }
}

fn values(plane: &Plane, rows: Rows) -> Vec<f64> {
    let value = |row| plane.w[0] * rows.get(row, 0) + plane.w[1] * rows.get(row, 1) + plane.b;
    (0..rows.len()).map(value).collect()
}

/// The class of each row: the later class is on the positive side.
fn sides(plane: &Plane, rows: Rows) -> Vec<u32> {
    values(plane, rows)
        .into_iter()
        .map(|value| u32::from(value > 0.0))
        .collect()
}

impl Scores {
    fn name(&self) -> String {
        self.method
            .map_or("Linear SVM".to_owned(), |method| method.to_string())
    }
}

impl Crossed {
    pub fn measure(seed: u64, watcher: Watcher) -> Result<Self, Error> {
        let mut step = Progress::begin("Figure 1", 1 + METHODS.len(), watcher);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let points: Vec<_> = (0..DRAWS).map(|_| points(&mut random)).collect();
        let draws = points.iter().map(|points| Draw::new(points, &mut random));
        let draws: Vec<Draw> = draws.collect::<Result<_, _>>()?;
        let mut scores = Vec::new();
        for method in [None].into_iter().chain(METHODS.map(Some)) {
            let over_draws = |noisy| -> Result<Vec<f64>, twinsvm::Error> {
                draws
                    .par_iter()
                    .map(|draw| draw.score(method, noisy))
                    .collect()
            };
            scores.push(Scores {
                method,
                clean: over_draws(false)?,
                noisy: over_draws(true)?,
            });
            step();
        }
        // As in the paper: the SVM and TWSVM on clean labels, and then the twin methods on noisy.
        let clean = scores[..2]
            .iter()
            .map(|scores| draws[0].panel(scores, false));
        let noisy = scores[1..]
            .iter()
            .map(|scores| draws[0].panel(scores, true));
        let panels = clean.chain(noisy).collect::<Result<_, _>>()?;
        Ok(Self { scores, panels })
    }

    pub fn scores(&self, method: Option<Contender>) -> &Scores {
        let found = self.scores.iter().find(|scores| scores.method == method);
        found.expect("the method is one of the paper's")
    }

    pub fn figure(&self) -> Figure {
        let legend = [
            (Mark::Dots(10), colour(1), "class A"),
            (Mark::Line, colour(1), "its plane"),
            (Mark::Dots(10), colour(0), "class B"),
            (Mark::Line, colour(0), "its plane"),
            (Mark::Line, INK, "the SVM's one plane"),
            (Mark::Rings, INK, "flipped label"),
            (Mark::Blocks, GREY, "shade: predicted class"),
        ];
        Figure {
            panels: self.panels.clone(),
            columns: 3,
            panel_size: (374, 350),
            legend: legend
                .map(|(mark, colour, label)| (mark, colour, label.to_owned()))
                .to_vec(),
        }
    }

    pub fn table(&self) -> Table {
        let header = ["Method", "Clean labels", "10% of labels flipped"];
        let mut table = Table::new("Crossed lines: accuracy (%)", header);
        for scores in &self.scores {
            let text = |draws| with_spread(mean(draws), std_dev(draws));
            table.push([scores.name(), text(&scores.clean), text(&scores.noisy)]);
        }
        table.note = format!(
            "Mean ± standard deviation over {DRAWS} draws of {TRAIN_ROWS} training points, \
             each scored on fresh clean points."
        );
        table
    }
}
