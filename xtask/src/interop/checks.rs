//! The checks, in the order that they run.

use super::tools::{
    COMPONENTIZE_PY, KUBERNETES, MINIO, OPENTOFU, PYTHON, PYTHON_AWS, RANDOM_PROVIDER, REGISTRY,
    TERRAFORM, TERRAGRUNT, TOFU_AWS, TOFU_AZURERM, TOFU_GOOGLE_5, TOFU_GOOGLE_7, Tool,
    WASM_TOOLCHAIN,
};

pub(super) struct Check {
    /// What `--only` calls it.
    pub name: &'static str,
    /// The test binary, and the filter that picks this check's ignored tests in it.
    pub tests: (&'static str, &'static str),
    pub tools: &'static [Tool],
    pub inputs: &'static [Input],
}

#[derive(PartialEq)]
pub(super) enum Input {
    /// The folder given with `--vendors`, in `TRUEUP_INTEROP_VENDORS`.
    Vendors,
    /// The simulator's record of the stories, in `TRUEUP_INTEROP_EXCHANGES`.
    Exchanges,
}

pub(super) const CHECKS: &[Check] = &[
    Check {
        name: "python-lints",
        tests: ("stories", "interop::python_lints::"),
        tools: &[PYTHON],
        inputs: &[],
    },
    Check {
        name: "specs",
        tests: ("stories", "interop::specs::"),
        tools: &[PYTHON],
        inputs: &[Input::Vendors, Input::Exchanges],
    },
    Check {
        name: "recordings",
        tests: ("stories", "interop::recordings::"),
        tools: &[],
        inputs: &[Input::Vendors],
    },
    Check {
        name: "clients",
        tests: ("stories", "interop::clients::"),
        tools: &[PYTHON],
        inputs: &[],
    },
    Check {
        name: "opentofu",
        tests: ("stories", "interop::opentofu::"),
        tools: &[TOFU_GOOGLE_5, TOFU_GOOGLE_7],
        inputs: &[],
    },
    Check {
        name: "discover",
        tests: ("stories", "interop::discover::"),
        tools: &[TOFU_GOOGLE_7],
        inputs: &[Input::Vendors],
    },
    Check {
        name: "judge",
        tests: ("stories", "interop::judge::"),
        tools: &[PYTHON, TOFU_GOOGLE_7],
        inputs: &[],
    },
    Check {
        name: "aws",
        tests: ("stories", "interop::aws::"),
        tools: &[PYTHON, PYTHON_AWS, TOFU_AWS],
        inputs: &[],
    },
    Check {
        name: "kubernetes",
        tests: ("stories", "interop::kubernetes::"),
        tools: &[KUBERNETES],
        inputs: &[],
    },
    Check {
        name: "handback",
        tests: ("stories", "interop::handback::"),
        tools: &[TOFU_GOOGLE_7],
        inputs: &[],
    },
    Check {
        name: "inside",
        tests: ("stories", "interop::inside::"),
        tools: &[
            OPENTOFU,
            TERRAFORM,
            TERRAGRUNT,
            TOFU_GOOGLE_5,
            TOFU_GOOGLE_7,
            RANDOM_PROVIDER,
            PYTHON,
        ],
        inputs: &[],
    },
    Check {
        name: "azurerm",
        tests: ("stories", "interop::azurerm::"),
        tools: &[PYTHON, TOFU_AZURERM],
        inputs: &[],
    },
    Check {
        name: "minio",
        tests: ("stories", "interop::minio::"),
        tools: &[MINIO],
        inputs: &[],
    },
    Check {
        name: "authors",
        tests: ("stories", "interop::authors::"),
        tools: &[WASM_TOOLCHAIN, REGISTRY, COMPONENTIZE_PY, PYTHON],
        inputs: &[],
    },
    Check {
        name: "tofu-console",
        tests: ("tofu_console", ""),
        tools: &[OPENTOFU],
        inputs: &[],
    },
];
