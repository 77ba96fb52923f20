import pytest

from support.plugin import installed_in, require_plugin


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A home folder with the plugin installed. Its name needs quoting in a shell."""
    require_plugin()
    with installed_in(tmp_path_factory.mktemp("Zoë's home")) as folder:
        yield folder
