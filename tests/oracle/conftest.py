import pytest

from .program import Program, default_program


@pytest.fixture
def program(tmp_path):
    return Program(default_program(), tmp_path)
