//! A boundary turns slowly. A model with a sliding window follows it; one without falls behind.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use twinsvm::{Dataset, Kernel, Params};

const ROWS: u32 = 20_000;

fn main() -> twinsvm::Result<()> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let row = |time: u32| {
        let angle = std::f64::consts::TAU * f64::from(time) / f64::from(ROWS);
        let x = [rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0)];
        (x, i64::from(x[0] * angle.cos() + x[1] * angle.sin() > 0.0))
    };
    let (x, y): (Vec<[f64; 2]>, Vec<i64>) = (0..ROWS).map(row).unzip();

    let linear = Params::default().kernel(Kernel::Linear).c(0.25);
    let mut accuracies = Vec::new();
    for (name, params) in [
        ("all rows", linear.clone()),
        ("the last 300", linear.window(300)),
    ] {
        let mut model = params.start_stream(&Dataset::new(&x[..1], &y[..1])?)?;
        let predicted = model.predict_then_learn(&Dataset::new(&x[1..], &y[1..])?)?;
        let right = predicted
            .iter()
            .zip(&y[1..])
            .filter(|(predicted, actual)| predicted == actual)
            .count();
        let accuracy = right as f64 / predicted.len() as f64;
        println!(
            "learning from {name}: {:.1}% predicted correctly",
            100.0 * accuracy
        );
        accuracies.push(accuracy);
    }
    assert!(accuracies[1] > accuracies[0] + 0.2);
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
