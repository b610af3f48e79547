import pytest

from auditor.checks.triggers import gibbs, neutrality


@pytest.fixture(autouse=True, scope="package")
def models_stay_loaded():
    with pytest.MonkeyPatch.context() as patch:
        for model in (gibbs.masked_model, neutrality.entailment_model):
            patch.setattr(model, "release", lambda: None)
        yield
    gibbs.masked_model.release()
    neutrality.entailment_model.release()
