//! The outside programs that the checks use.

pub(crate) struct Tool {
    /// Its folder in the cache.
    pub name: &'static str,
    pub source: Source,
    /// The variables that tests get, each with a path inside that folder.
    pub exports: &'static [(&'static str, &'static str)],
}

pub(crate) enum Source {
    /// Pinned packages from conda-forge.
    Conda(&'static [&'static str]),
    /// A virtual environment with the requirements in this file of the repository.
    Python(&'static str),
    /// A package from Debian's archive, unpacked rather than installed so that it starts no service.
    Debian(&'static str),
    /// The Rust that builds the bundled components, wherever `cargo xtask adapters` keeps it.
    WasmToolchain,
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

pub(crate) const TOFU_GOOGLE_7: Tool = Tool {
    name: "tofu-google-7",
    source: Source::Conda(&["opentofu=1.11.5", "terraform-provider-google=7.33.0"]),
    exports: &[("TRUEUP_INTEROP_TOFU_GOOGLE_7", "")],
};

pub(super) const TOFU_GOOGLE_5: Tool = Tool {
    name: "tofu-google-5",
    source: Source::Conda(&["opentofu=1.11.5", "terraform-provider-google=5.41.0"]),
    exports: &[("TRUEUP_INTEROP_TOFU_GOOGLE_5", "")],
};

pub(crate) const TOFU_AWS: Tool = Tool {
    name: "tofu-aws-6",
    source: Source::Conda(&["opentofu=1.11.5", "terraform-provider-aws=6.46.0"]),
    exports: &[("TRUEUP_INTEROP_TOFU_AWS", "")],
};

pub(super) const PYTHON_AWS: Tool = Tool {
    name: "python-aws",
    source: Source::Python("tests/interop/requirements-aws.txt"),
    exports: &[("TRUEUP_INTEROP_PYTHON_AWS", "bin/python")],
};

pub(super) const TOFU_AZURERM: Tool = Tool {
    name: "tofu-azurerm",
    source: Source::Conda(&["opentofu=1.11.5", "terraform-provider-azurerm=4.74.0"]),
    exports: &[("TRUEUP_INTEROP_TOFU_AZURERM", "")],
};

pub(super) const TERRAFORM: Tool = Tool {
    name: "terraform",
    source: Source::Conda(&["terraform=1.15.5"]),
    exports: &[("TRUEUP_INTEROP_TERRAFORM", "bin/terraform")],
};

pub(super) const TERRAGRUNT: Tool = Tool {
    name: "terragrunt",
    source: Source::Conda(&["terragrunt=1.0.6"]),
    exports: &[("TRUEUP_INTEROP_TERRAGRUNT", "bin/terragrunt")],
};

pub(super) const RANDOM_PROVIDER: Tool = Tool {
    name: "random-provider",
    source: Source::Conda(&["terraform-provider-random=3.9.0"]),
    exports: &[("TRUEUP_INTEROP_RANDOM_PROVIDER", "plugins")],
};

pub(super) const MINIO: Tool = Tool {
    name: "minio",
    source: Source::Conda(&["minio-server=2025.01.20.14.49.07"]),
    exports: &[("TRUEUP_INTEROP_MINIO", "bin/minio")],
};

pub(super) const WASM_TOOLCHAIN: Tool = Tool {
    name: "wasm-toolchain",
    source: Source::WasmToolchain,
    exports: &[("TRUEUP_INTEROP_WASM_CARGO", "bin/cargo")],
};

pub(super) const REGISTRY: Tool = Tool {
    name: "docker-registry",
    source: Source::Debian("docker-registry"),
    exports: &[("TRUEUP_INTEROP_REGISTRY", "usr/bin/docker-registry")],
};

pub(super) const COMPONENTIZE_PY: Tool = Tool {
    name: "componentize-py",
    source: Source::Python("examples/python-adapter/requirements.txt"),
    exports: &[("TRUEUP_INTEROP_COMPONENTIZE_PY", "bin/componentize-py")],
};

pub(super) const KUBERNETES: Tool = Tool {
    name: "kubernetes",
    source: Source::Conda(&["kubernetes-server=1.34.3", "etcd=3.4.16"]),
    exports: &[("TRUEUP_INTEROP_KUBERNETES", "bin")],
};
