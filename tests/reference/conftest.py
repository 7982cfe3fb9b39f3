import functools

import checkpoints
import pytest
import seeded
from probe import Probe


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    with Probe(tmp_path_factory.mktemp("probe")) as running:
        yield running


@pytest.fixture(scope="session")
def small_model(tmp_path_factory):
    """Gives a seeded diffusers pipeline of that kind, and the folder that it is saved in.

    A kind that starts with "file_" can be saved as a single file too.
    """

    @functools.cache
    def make(kind):
        folder = tmp_path_factory.mktemp(kind)
        pipeline = (
            checkpoints.conventional(kind[5:]) if kind.startswith("file_") else seeded.small(kind)
        )
        pipeline.save_pretrained(folder)
        return pipeline, folder

    return make
