//! Noise cancelling. One microphone hears a tone buried in noise that came through a room; a
//! second hears only the noise. A filter learns the room, and its error is the clean tone.

use gd::{Lms, Nlms, Rls, Schedule};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const SAMPLES: usize = 32_000;
const ROOM: [f64; 5] = [0.0, 0.9, -0.5, 0.3, 0.1];

fn main() -> gd::Result<()> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let noise: Vec<f64> = (0..SAMPLES).map(|_| rng.random_range(-1.0..1.0)).collect();
    let tone: Vec<f64> = (0..SAMPLES)
        .map(|t| 0.1 * (0.17 * t as f64).sin())
        .collect();
    let echo = |t: usize| {
        ROOM.iter()
            .zip(noise[..=t].iter().rev())
            .map(|(h, x)| h * x)
            .sum::<f64>()
    };
    let heard: Vec<f64> = (0..SAMPLES).map(|t| tone[t] + echo(t)).collect();

    // Signal-to-noise ratio in decibels over the second half.
    let quality = |signal: &[f64]| {
        let late = SAMPLES / 2..SAMPLES;
        let wanted: f64 = late.clone().map(|t| tone[t].powi(2)).sum();
        let unwanted: f64 = late.map(|t| (signal[t] - tone[t]).powi(2)).sum();
        10.0 * (wanted / unwanted).log10()
    };
    println!("heard {:6.1} dB", quality(&heard));

    for (name, mut filter) in [
        (
            "LMS",
            Lms::new(16)
                .schedule(Schedule::InverseTime(200.0))
                .build()?,
        ),
        ("NLMS", Nlms::new(16).step(0.02).build()?),
        ("RLS", Rls::new(16).build()?),
    ] {
        let mut cleaned = Vec::new();
        for (noise, heard) in noise.chunks(256).zip(heard.chunks(256)) {
            let estimate = filter.process(noise, heard)?;
            cleaned.extend(
                heard
                    .iter()
                    .zip(estimate)
                    .map(|(heard, estimate)| heard - estimate),
            );
        }
        println!("{name:5} {:6.1} dB", quality(&cleaned));
        assert!(quality(&cleaned) > quality(&heard) + 30.0);
    }
    Ok(())
}

#[test]
fn every_filter_gains_30_decibels() -> gd::Result<()> {
    main()
}
