import shutil

import pytest

from regsweep import InputError, load_model
from regsweep.results.integrity import verify_model, verify_study
from support import ROOT

FORMATS = ROOT / "tests/formats"


def zero_the_end(path):
    path.write_bytes(path.read_bytes()[:-40] + bytes(40))


def truncate(path):
    path.write_bytes(path.read_bytes()[:-40])


def delete(path):
    path.unlink()


@pytest.fixture(params=["1", "2", "3"])
def out(request, tmp_path):
    return shutil.copytree(FORMATS / request.param, tmp_path / "out")


@pytest.mark.parametrize("damage", [zero_the_end, truncate, delete])
def test_damage_to_any_file_that_predicts_is_refused_by_name(out, damage):
    for pattern in ("data/weights/1.safetensors", "data/model.json", "code/*.zip"):
        verify_model(out)
        (path,) = (out / "model").glob(pattern)
        content = path.read_bytes()
        damage(path)
        for opened in (out, out / "model"):
            with pytest.raises(InputError, match=f"model/{pattern[:4]}.* is (damaged|missing)"):
                load_model(opened)
        path.write_bytes(content)


def test_damage_to_a_studys_weights_is_refused_by_name(out):
    verify_study(out)
    path = min(out.glob("study/members/*.safetensors"))
    zero_the_end(path)
    with pytest.raises(InputError, match=f"{path.name} is damaged"):
        verify_study(out)


def test_another_studys_model_is_refused(out):
    other = "2" if (out / "model/code/regsweep_model_ab5f5107c759db8e.zip").exists() else "1"
    shutil.rmtree(out / "model")
    shutil.copytree(FORMATS / other / "model", out / "model")
    with pytest.raises(InputError, match=r"damaged|missing"):
        verify_model(out)


def test_a_model_is_checked_without_its_study_and_by_mlflow(tiny_sweep, tmp_path):
    from regsweep.tracking.environment import import_mlflow

    model = shutil.copytree(tiny_sweep / "model", tmp_path / "alone")
    zero_the_end(model / "data/weights/0.safetensors")
    with pytest.raises(InputError, match=r"0\.safetensors is damaged"):
        load_model(model)
    with pytest.raises(Exception, match=r"0\.safetensors is damaged"):
        import_mlflow().pyfunc.load_model(str(model))
