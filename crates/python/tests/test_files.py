"""Model files, shared with the program in both directions."""

import json
import re
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import twinsvm


def program(*arguments):
    return subprocess.check_output(["twinsvm", *arguments], text=True)


@pytest.mark.parametrize(
    "method", [twinsvm.TWSVM, twinsvm.LSTSVM, twinsvm.WLSTSVM, twinsvm.ILSTSVM, twinsvm.SMIILSTSVM]
)
def test_a_loaded_model_is_the_saved_one(method, blobs, tmp_path):
    X, y = blobs
    model = method(gamma=0.1 + 0.2, landmarks=30, class_weight="balanced", random_state=3).fit(X, y)
    model.save(tmp_path / "model")
    loaded = twinsvm.load(tmp_path / "model")
    assert type(loaded) is method
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))
    assert_array_equal(clone(loaded).fit(X, y).decision_function(X), model.decision_function(X))


def test_missing_damaged_and_predict_only_files(blobs, tmp_path):
    path = tmp_path / "model"
    with pytest.raises(FileNotFoundError):
        twinsvm.load(path)
    twinsvm.ILSTSVM(landmarks=30).fit(*blobs).save(path, predict_only=True)
    with pytest.raises(ValueError, match="predict-only"):
        twinsvm.load(path).partial_fit(*blobs)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match=f"{re.escape(str(path))}: .*truncated"):
        twinsvm.load(path)


@pytest.mark.parametrize("classes", [["cat", "dog", "hen"], [-1, 0, 1], ["1", "2", "3"]])
@pytest.mark.parametrize("named", [True, False])
def test_the_program_reads_our_models(classes, named, blobs, tmp_path):
    X = pd.DataFrame(blobs[0], columns=list("abcd") if named else None)
    y = pd.Series(np.array(classes)[blobs[1]], name="kind")
    model = twinsvm.ILSTSVM(landmarks=30).fit(X, y)
    model.save(tmp_path / "model")
    table = X[list("cadb")] if named else X
    table.assign(kind=y).to_csv(tmp_path / "data.csv", index=False, header=named)
    files = tmp_path / "model", tmp_path / "data.csv"
    assert program("predict", *files).split() == [str(label) for label in model.predict(X)]
    assert json.loads(program("eval", *files, "--json"))["accuracy"] == model.score(X, y)


@pytest.mark.parametrize("classes", [["cat", "dog", "hen"], [False, True, True], [1, 2, 3]])
def test_we_read_the_programs_models_with_text_and_gaps(classes, blobs, tmp_path):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(blobs[0], columns=list("abcd")).assign(
        colour=np.array(["red", "green", "blue"])[(blobs[1] + (rng.random(600) < 0.3)) % 3],
        flag=rng.random(600) < 0.5,
    )
    frame = frame.mask(rng.random(frame.shape) < 0.1).assign(kind=np.array(classes)[blobs[1]])
    frame.insert(0, "id", range(600))
    data, path = tmp_path / "data.csv", tmp_path / "model"
    frame.to_csv(data, index=False)
    program("train", data, "-o", path, "--landmarks", "30")
    frame, model = pd.read_csv(data), twinsvm.load(path)
    features = frame.drop(columns=["id", "kind"])
    assert list(model.feature_names_in_) == list(features.columns)

    expected = program("predict", path, data).split()
    for form in [frame, frame.iloc[:, ::-1], frame.convert_dtypes(), features.to_numpy()]:
        assert [str(label) for label in model.predict(form)] == expected
    for table in [pa.Table.from_pandas(frame), pl.from_pandas(frame)]:
        assert [str(label) for label in model.predict(table.select(list(frame)[::-1]))] == expected
    for extra in [["id"], ["id", "kind"]]:
        with pytest.raises(ValueError, match="is expecting 6 features"):
            model.predict(frame[extra + list(features)].to_numpy())
    assert model.score(frame, frame.kind) > 0.8
    with pytest.raises(ValueError, match=r'row 0 .*column "a".*"oops" is not a number'):
        model.predict(frame.assign(a="oops"))

    model.partial_fit(frame[:50], frame.kind[:50]).save(tmp_path / "ours")
    frame[:50].to_csv(tmp_path / "more.csv", index=False)
    program("update", path, tmp_path / "more.csv")
    assert program("predict", tmp_path / "ours", data) == program("predict", path, data)


@pytest.mark.parametrize("classes", [["false", "true"], [False, True]])
def test_words_stay_words_and_booleans_booleans(classes, worked, tmp_path):
    twinsvm.ILSTSVM().fit(worked[0], np.array(classes)[worked[1]]).save(tmp_path / "model")
    assert twinsvm.load(tmp_path / "model").classes_.tolist() == classes
