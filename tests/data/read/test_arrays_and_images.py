import json
import runpy
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from regsweep.config.compose import load_config
from regsweep.config.overrides import parse_words
from regsweep.core.errors import InputError
from regsweep.data.encode.pixels import read_images
from regsweep.data.encode.restore import encoder_from_json
from regsweep.data.load import load_data
from regsweep.data.read.to_predict import read_rows


def predicted_inputs(path, config, data):
    encoder = encoder_from_json(json.loads(json.dumps(data.encoders[0].to_json())))
    return np.concatenate(
        [encoder.transform(rows) for rows in read_rows(path, config, data.description)]
    )


@pytest.mark.parametrize(
    ("shape", "input_shape"),
    [((), (1,)), ((5,), (5,)), ((6, 7), (1, 6, 7)), ((3, 6, 7),) * 2, ((6, 7, 3), (3, 6, 7))],
)
def test_arrays_encode_alike_in_training_and_prediction(configure, tmp_path, shape, input_shape):
    x, y = np.random.default_rng(0).normal(size=(50, *shape)), np.array(["cat", "dog"] * 25)
    np.savez(tmp_path / "train.npz", x=x[:40], y=y[:40])
    np.savez(tmp_path / "test.npz", x=x[40:], y=y[40:])
    config = configure("arrays", path=tmp_path / "train.npz", test_path=tmp_path / "test.npz")
    data = load_data(config)
    assert (data.description.input_shape, data.description.classes) == (input_shape, ("cat", "dog"))
    np.testing.assert_array_equal(
        predicted_inputs(tmp_path / "test.npz", config, data), data.held_out.x[0]
    )
    assert load_data(config, (x[:40], y[:40])).description.digest == data.description.digest
    with pytest.raises(InputError, match="the model takes"):
        data.encoders[0].transform(np.zeros((2, 9)))


def test_an_array_can_hold_the_groups(configure, tmp_path):
    who = np.arange(60) // 3
    np.savez(tmp_path / "a.npz", x=np.arange(60.0), y=who + 0.5, who=who)
    data = load_data(configure("arrays", path=tmp_path / "a.npz", group="who"))
    assert not set(data.dataset.y) & set(data.held_out.y)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": np.array([{}, {}]), "y": [0, 1]}, "never unpickled"),
        ({"X": [1, 2], "y": [0, 1]}, "no array x, only X, y"),
        ({"x": [1, 2, 3], "y": [0, 1]}, r"should have shape \(3,\)"),
        ({"x": np.full((2, 5, 5), np.nan), "y": [0, 1]}, "NaN"),
    ],
)
def test_bad_arrays_are_refused_by_name(configure, tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        load_data(configure("arrays", path=tmp_path / "a.npz"))


def test_a_folder_per_class_is_read_and_scaled_by_channel(configure, tmp_path):
    rng = np.random.default_rng(0)
    for number in range(20):
        folder = tmp_path / ("red", "blue")[number % 2]
        folder.mkdir(exist_ok=True)
        pixels = rng.integers(0, 50, (40, 80 if number else 50, 3), np.uint8)
        pixels[..., 2 * (number % 2)] += 200
        Image.fromarray(pixels).save(folder / f"{number}.PNG")
    (tmp_path / "red" / "._0.png").write_bytes(b"not an image")
    config = configure("images", path=tmp_path)
    data = load_data(config)
    x, y, train = data.dataset.x[0], data.dataset.y, data.dataset.folds[0].train
    assert (data.description.classes, x.shape[1:]) == (("blue", "red"), (3, 16, 32))
    assert ((x[:, 0].mean(axis=(1, 2)) > 0) == y).all()
    np.testing.assert_allclose(x[train].std(axis=(0, 2, 3)), 1, rtol=1e-4)
    predicted = {row.tobytes() for row in predicted_inputs(tmp_path, config, data)}
    assert predicted == {row.tobytes() for row in [*x, *data.held_out.x[0]]}
    assert load_data(
        configure("images", path=tmp_path, image_size=8, image_channels=1)
    ).dataset.input_shape == (
        1,
        8,
        8,
    )
    (tmp_path / "red" / "broken.png").write_bytes(b"not an image")
    with pytest.raises(InputError, match=r"broken\.png cannot be read"):
        load_data(config)


@pytest.mark.parametrize(("name", "n_test"), [("table", 120), ("arrays", 100), ("images", 48)])
def test_each_example_loads_by_the_command_in_its_docstring(tmp_path, monkeypatch, name, n_test):
    monkeypatch.chdir(tmp_path)
    script = runpy.run_path(
        Path(__file__).parents[3] / "examples" / name / "make_data.py", run_name="__main__"
    )
    words = shlex.split(script["__doc__"].split("regsweep sweep")[1])
    description = load_data(load_config(parse_words(words)).data).description
    assert (description.n_test, description.leaks) == (n_test, ())


DAYS = pd.date_range("2020-01-01", periods=50, freq="11D")


@pytest.mark.parametrize(
    "when", [np.arange(50), DAYS, DAYS - DAYS[0], np.array(DAYS.strftime("%d/%m/%Y"), str)]
)
def test_an_array_of_times_puts_the_latest_rows_in_the_test_set(configure, tmp_path, when):
    np.savez(tmp_path / "a.npz", x=np.arange(50.0), y=np.arange(50.0), when=when)
    data = load_data(configure("arrays", path=tmp_path / "a.npz", time="when"))
    assert data.held_out.y.tolist() == list(range(40, 50))


def test_deep_and_transparent_images_keep_their_content_or_are_refused(tmp_path):
    for name in ("deep.png", "deep.pgm"):
        Image.fromarray(np.array([[0, 100 << 8, 65535]], np.uint16)).save(tmp_path / name)
        assert read_images([tmp_path / name], (1, 1, 3)).ravel().tolist() == [0, 100, 255]
    Image.fromarray(np.array([[[0, 0], [0, 255], [255, 255]]], np.uint8)).save(
        tmp_path / "strokes.png"
    )
    assert read_images([tmp_path / "strokes.png"], (1, 1, 3)).ravel().tolist() == [128, 0, 255]
    Image.fromarray(np.array([[0, 0.5, 1]], np.float32)).save(tmp_path / "float.tif")
    with pytest.raises(InputError, match="no fixed range"):
        read_images([tmp_path / "float.tif"], (1, 1, 3))
