import pytest

from sealrun.tools.ecosystems.formats.package_files import is_archive, package_at


@pytest.mark.parametrize(
    ("path", "name", "version"),
    [
        ("/packages/ab/Typing_Extensions-4.1.0rc1-py3-none-any.whl", "typing-extensions", "4.1.0rc1"),
        ("/packages/ab/zope.interface-7.2.tar.gz", "zope-interface", "7.2"),
        ("/packages/ab/python-3parclient-4.2.tar.gz", "python-3parclient", "4.2"),
        ("/base-64/-/base-64-1.0.0-beta-2.tgz", "base-64", "1.0.0-beta-2"),
        ("/npm/@types/node/-/node-20.1.0.tgz", "@types/node", "20.1.0"),
        ("/@types%2fnode/-/node-20.1.0.tgz", "@types/node", "20.1.0"),
        ("/code.example/!burnt!sushi/toml/@v/v1.2.3.zip", "code.example/BurntSushi/toml", "v1.2.3"),
        ("/crates/serde_json/1.0.9+build/download", "serde_json", "1.0.9+build"),
        ("/crates/sha-1/sha-1-0.10.1.crate", "sha-1", "0.10.1"),
        ("/maven2/org/a/junit-jupiter/5.9.0-M1/junit-jupiter-5.9.0-M1-tests.jar", "junit-jupiter", "5.9.0-M1"),
        ("/gems/net-http-0.4.1.gem", "net-http", "0.4.1"),
        ("/gems/nokogiri-1.16.0-x86_64-linux.gem", "nokogiri", "1.16.0"),
        ("/flat/a.b/1.2.3/a.b.1.2.3.nupkg", "a.b", "1.2.3"),
        ("/debian/pool/main/g/gcc/g%2b%2b_14.2.0-1%2bb1_amd64.deb", "g++", "14.2.0-1+b1"),
        ("/linux-64/ld_impl_linux-64-2.44-h1a1_0.conda", "ld_impl_linux-64", "2.44"),
    ],
)
def test_an_archives_address_names_its_package(path, name, version):
    assert (is_archive(path), package_at(f"https://registry.invalid{path}")) == (True, (name, version))


@pytest.mark.parametrize("path", ["/simple/a/", "/a-1.0-py3-none-any.whl.metadata", "/a/1/a-1.pom", "/download", ""])
def test_a_page_is_no_package(path):
    assert (is_archive(path), package_at(f"https://registry.invalid{path}")) == (False, None)
