//! The classic LMS exercise: learn which side of a line four points lie on.

use gd::{Activation, Descent};

fn main() -> gd::Result<()> {
    let points = [[-1.0, 1.0], [-1.0, 0.0], [0.0, 1.0], [0.0, 0.0]];
    let model = Descent::lms()
        .activation(Activation::Threshold)
        .bias(false)
        .step(0.1)
        .target_loss(0.005)
        .max_passes(20)
        .fit(&points, &[1.0, 1.0, 1.0, 0.0])?;
    let outputs = model.predict(&[[2.0, 3.0], [-2.0, -1.0]])?;

    println!("mean squared error of each pass: {:?}", model.losses());
    println!("weights: {:?}", model.weights());
    println!("(2, 3) and (-2, -1) give {outputs:?}");
    assert_eq!(model.losses(), [0.25, 0.0]);
    assert_eq!(model.weights(), [-0.1, 0.1]);
    assert_eq!(outputs, [1.0, 1.0]);
    Ok(())
}

#[test]
fn gives_the_tutorials_values() -> gd::Result<()> {
    main()
}
