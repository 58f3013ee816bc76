//! Tunes a Gaussian model on rings, saves it, and scores it on rows that it has not seen.

use twinsvm::{Dataset, Model, Params, Search};

/// Points on an inner and an outer ring, in turn.
fn rings(points: std::ops::Range<u32>) -> (Vec<[f64; 2]>, Vec<&'static str>) {
    let point = |index: u32| {
        let (radius, ring) = if index.is_multiple_of(2) {
            (1.0, "inner")
        } else {
            (2.0, "outer")
        };
        let (angle, wobble) = (f64::from(index), 0.3 * (7.0 * f64::from(index)).sin());
        (
            [
                (radius + wobble) * angle.cos(),
                (radius + wobble) * angle.sin(),
            ],
            ring,
        )
    };
    points.map(point).unzip()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (x, y) = rings(0..300);
    let model = Search::new(Params::default()).fit(&Dataset::new(&x, &y)?)?;
    println!(
        "chose gamma {:?} and {:?}",
        model.params().gamma,
        model.params().penalties()
    );

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("rings.twinsvm");
    model.save(&path)?;

    let (x, y) = rings(300..600);
    let accuracy = Model::load(&path)?
        .evaluate(&Dataset::new(&x, &y)?)?
        .accuracy();
    println!("accuracy on new rows: {:.1}%", 100.0 * accuracy);
    assert!(accuracy > 0.95);
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
