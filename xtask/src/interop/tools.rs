//! The outside programs that the checks use.

pub(super) struct Tool {
    /// Its folder in the cache.
    pub name: &'static str,
    pub source: Source,
    /// The variables that tests get, each with a path inside that folder.
    pub exports: &'static [(&'static str, &'static str)],
}

pub(super) enum Source {
    /// Pinned packages from conda-forge.
    Conda(&'static [&'static str]),
    /// A virtual environment with the requirements in this file of the repository.
    Python(&'static str),
}

pub(super) const PYTHON: Tool = Tool {
    name: "python",
    source: Source::Python("tests/interop/requirements.txt"),
    exports: &[("TRUEUP_INTEROP_PYTHON", "bin/python")],
};

pub(super) const OPENTOFU: Tool = Tool {
    name: "opentofu",
    source: Source::Conda(&["opentofu=1.11.5"]),
    exports: &[("TRUEUP_INTEROP_TOFU", "bin/tofu")],
};
