//! What a search and a fixed fit choose for text.

use super::*;

#[test]
fn the_tuned_default_needs_no_options() {
    let model = Search::default()
        .fit(&Texts::new(600, 50_000, 4, 9).data())
        .unwrap();
    let params = model.params();
    assert_eq!(
        (params.kernel, params.multiclass),
        (Some(Kernel::Linear), Multiclass::Rest)
    );
    assert_ne!(params.scale, Scale::Standard);
    let (fresh, model) = (
        Texts::new(400, 50_000, 4, 10),
        Model::from_bytes(&model.to_bytes()).unwrap(),
    );
    assert!(model.evaluate(&fresh.data()).unwrap().accuracy() > 0.95);
    let probabilities = model.probabilities(fresh.rows.rows()).unwrap();
    let right: f64 = (probabilities.chunks(4).zip(&fresh.labels))
        .map(|(row, &class)| row[class])
        .sum();
    assert!(right / 400.0 > 0.9);
    let kernel = Params::default()
        .scale(Scale::Tfidf)
        .fit(&Texts::new(600, 50_000, 4, 9).data())
        .unwrap();
    for model in [model, kernel] {
        let shares = model.importances().unwrap();
        let mean = |shares: &[f64]| {
            shares.iter().sum::<f64>() / shares.iter().filter(|share| **share > 0.0).count() as f64
        };
        assert!(mean(&shares[5..85]) > 5.0 * mean(&shares[85..]));
        let reasons = model.reasons(fresh.rows.rows().range(0..40), 3).unwrap();
        let is_own_word = |row: &usize| {
            reasons[*row].iter().any(|reason| {
                reason.effect > 0.0 && (5..25).contains(&reason.column.wrapping_sub(20 * (row % 4)))
            })
        };
        let found = (0..40).filter(is_own_word).count();
        assert!(found > 30, "{found} with {:?}", model.params().kernel);
        // An effect is the lead that the row loses without the word.
        let mut row = fresh.rows.rows().row(0, &mut Vec::new()).to_vec();
        let scores = |row: &[f64]| model.scores(Rows::new(row, 50_000).unwrap()).unwrap();
        let (before, mut order) = (scores(&row), [0, 1, 2, 3]);
        order.sort_by(|a, b| before[*b].total_cmp(&before[*a]));
        row[reasons[0][0].column] = 0.0;
        let lead = |scores: &[f64]| scores[order[0]] - scores[order[1]];
        assert_near(
            &[reasons[0][0].effect],
            &[lead(&before) - lead(&scores(&row))],
            1e-9,
            "effect",
        );
    }
}

#[test]
fn a_search_keeps_a_typed_scale_and_scheme() {
    let texts = Texts::new(300, WIDE, 3, 14);
    let typed = Params::default().scale(Scale::Standard);
    let model = Search::new(typed.multiclass(Multiclass::Pairs))
        .fit(&texts.data())
        .unwrap();
    let params = model.params();
    assert_eq!(
        (params.kernel, params.scale, params.multiclass),
        (Some(Kernel::Linear), Scale::Standard, Multiclass::Pairs)
    );
    assert_eq!(model.planes().len(), 6);
}

#[test]
fn fixed_defaults_suit_text_however_it_is_stored() {
    let (texts, fresh) = (Texts::new(300, 3000, 3, 15), Texts::new(300, 3000, 3, 16));
    let params = Params::default().kernel(Kernel::Linear);
    let typed = params.clone().c(1.0).ridge(1.0).scale(Scale::Tfidf);
    let expected = typed
        .multiclass(Multiclass::Rest)
        .fit(&texts.data())
        .unwrap();
    assert!(expected.evaluate(&fresh.data()).unwrap().accuracy() > 0.95);
    for data in [texts.data(), texts.expanded().data()] {
        let [mut sum, mut part] = [(); 2].map(|()| Accumulator::new(&params, None).unwrap());
        part.push(&data).unwrap();
        sum.merge(&part).unwrap();
        for model in [
            params.fit(&data),
            params.start_stream(&data),
            Search::fixed(params.clone()).fit(&data),
            sum.finish(),
        ] {
            assert_eq!(model.unwrap().planes(), expected.planes());
        }
    }
    let hinge = params.method(Method::Twsvm);
    for model in [
        hinge.fit(&texts.data()),
        Search::new(hinge).fit(&texts.data()),
    ] {
        let model = model.unwrap();
        assert!(model.report().converged && model.params().penalties().c3 > 0.0);
        assert!(model.evaluate(&fresh.data()).unwrap().accuracy() > 0.95);
    }
    let kernel = Params::default().fit(&texts.data()).unwrap();
    assert!(kernel.evaluate(&fresh.data()).unwrap().accuracy() > 0.95);
}

#[test]
fn a_wide_table_is_not_taken_for_text() {
    // An income that says nothing, an age that decides, and a one-hot code.
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(17);
    let (mut rows, mut labels) = (OwnedRows::new(WIDE, true), Vec::new());
    for _ in 0..6000 {
        let values = [rng.random_range(1000..90_000), rng.random_range(20..80), 1].map(f64::from);
        let columns = [0, 1, rng.random_range(2..WIDE as u32)];
        rows.extend(Rows::sparse(&[0, 3], &columns, &values, WIDE).unwrap());
        labels.push(usize::from(values[1] >= 50.0));
    }
    let table = Texts { rows, labels };
    let (train, test) = (table.part(0..5000), table.part(5000..6000));
    let fixed = Params::default()
        .kernel(Kernel::Linear)
        .fit(&train)
        .unwrap();
    assert_eq!(fixed.params().scale, Scale::Standard);
    let tuned = Search::default().fit(&train).unwrap();
    assert!(tuned.evaluate(&test).unwrap().accuracy() > 0.9);
}
