"""A sample of `tools/bench libraries`: real libraries by their plain names, built and run."""

from devenv import packages
from devenv.bench import libraries


def test_libraries_of_debian_and_conda_forge_run_alone_and_in_one_binary(bws):
    """glog and TBB need the environment's libstdc++, which is newer than the compiler's."""
    by_name = {library.name: library for library in libraries.catalogue()}
    of_conda = [by_name[name] for name in ("glog", "tbb", "zlib")]
    of_debian = [by_name[name]._replace(conda="") for name in ("expat", "libevent")]
    outcome = libraries.judge(bws, [*of_conda, *of_debian], packages.conda("survey-sample"))
    assert outcome.accepted == {"glog", "tbb", "zlib", "expat", "libevent"}
    assert not outcome.failed and outcome.runs_as_one
