//! Version 1 becomes version 2. Nothing else knows of version 1.

use bincode::error::DecodeError;

use super::v2::Numbers;
use super::{v1, v2};

pub(super) fn from_version_1(payload: &[u8]) -> Result<v2::Stored<'static>, DecodeError> {
    fn within<const LIMIT: usize>(payload: &[u8]) -> Result<v1::Stored, DecodeError> {
        let config = bincode::config::legacy().with_limit::<LIMIT>();
        Ok(bincode::serde::decode_from_slice(payload, config)?.0)
    }
    // bincode allocates whatever a length inside says, up to a limit fixed at compile time.
    let stored = match payload.len() {
        ..0x100_0000 => within::<0x200_0000>(payload),
        0x100_0000..0x2000_0000 => within::<0x4000_0000>(payload),
        _ => within::<{ usize::MAX >> 28 | 0x7fff_ffff }>(payload),
    };
    Ok(match stored? {
        v1::Stored::Model(old) => v2::Stored::Model(Box::new(v2::Model {
            params: params(old.params),
            map: map(old.map),
            store: store(
                old.rows,
                &old.classes,
                old.moments.unwrap_or_default(),
                old.held.unwrap_or_default(),
            ),
            classes: old.classes.iter().map(label).collect(),
            weights: Numbers::of(old.weights),
            biases: Numbers::of(old.biases),
            straight: Numbers::default(),
            norms: old.norms.map(Numbers::of),
            duality_gap: old.duality_gap,
            passes: old.passes,
            converged: old.converged,
            rebuilds: old.rebuilds,
            warming_up: old.provisional,
            watching: None,
            lost_landmarks: 0,
            mixture: None,
            announced: Vec::new(),
            default_gamma: false,
            schema: old.schema.map(Into::into),
        })),
        v1::Stored::Sum(old) => v2::Stored::Sum(Box::new(v2::Sum {
            params: params(old.params),
            map: old.map.map(map),
            schema: None,
            store: store(old.rows, &old.classes, old.moments, old.held),
        })),
    })
}

fn params(old: v1::StoredParams) -> v2::Params {
    v2::Params {
        method: old.method,
        kernel: old.kernel,
        gamma: old.gamma,
        degree: old.degree,
        coef0: old.coef0,
        landmarks: old.landmarks,
        penalties: old.penalties,
        rule: old.rule,
        scale: old.scale,
        balanced: old.balanced,
        multiclass: old.multiclass,
        seed: old.seed,
        tolerance: old.tolerance,
        max_passes: old.max_passes,
        window: old.window,
        auto_window: false,
        ledger: true,
        class_weights: Vec::new(),
    }
}

fn map(old: v1::StoredMap) -> v2::Map<'static> {
    let [mean, deviation, landmarks] = [old.mean, old.deviation, old.landmarks].map(Numbers::of);
    v2::Map {
        pattern: None,
        mean,
        deviation,
        ignored: Vec::new(),
        landmarks,
        learned: None,
        calibration: None,
        founders: None,
    }
}

fn store(
    count: u64,
    classes: &[v1::StoredLabel],
    moments: Vec<v1::StoredMoments>,
    rows: Vec<v1::StoredRow>,
) -> v2::Store<'static> {
    let moments = moments.into_iter().map(|old| {
        let parts = [old.shift, old.triangle, old.compensation, old.noise];
        let [shift, triangle, compensation, noise] = parts.map(Numbers::of);
        v2::Moments {
            shift,
            triangle,
            compensation,
            noise,
        }
    });
    let row =
        |old: v1::StoredRow| v2::Row(Numbers::of(old.values), label(&old.label), old.weight, None);
    v2::Store {
        count,
        moments: vec![classes.iter().map(label).zip(moments).collect()],
        straight: Vec::new(),
        rows: rows.into_iter().map(row).collect(),
        ledger: v2::Ledger::default(),
    }
}

fn label(old: &v1::StoredLabel) -> v2::Label {
    match old {
        v1::StoredLabel::Integer(value) => v2::Label::Integer(*value),
        v1::StoredLabel::Real(value) => v2::Label::Real(*value),
        v1::StoredLabel::Text(text) => v2::Label::Text(text.clone()),
    }
}
