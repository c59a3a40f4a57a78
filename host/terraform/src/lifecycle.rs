//! A resource's `lifecycle` block, of which a provider is told nothing.

use std::cell::OnceCell;

use trueup_config::{Block, Config, LoadOptions};
use trueup_core::{InstanceAddr, Mode};

use crate::change::Change;

use crate::tool::{InState, Tool};

#[derive(Default)]
pub(crate) struct Lifecycles {
    files: OnceCell<Result<Config, String>>,
    state: tokio::sync::OnceCell<Result<Vec<InState>, String>>,
}

impl Lifecycles {
    /// Whether the block of an object in the state has a setting, or else why that cannot be told.
    pub(crate) async fn has(
        &self,
        tool: &Tool,
        change: &Change,
        setting: impl Fn(&Config, &Block) -> bool,
    ) -> Result<bool, String> {
        let files = self.files.get_or_init(|| load(tool)).as_ref()?;
        let type_name = &change.resource.type_name;
        let of_type =
            |it: &&Block| it.address.mode == Mode::Managed && it.address.type_name == *type_name;
        let (with, without): (Vec<_>, Vec<_>) =
            (files.blocks().iter().filter(of_type)).partition(|it| setting(files, it));
        match (with.is_empty(), without.is_empty()) {
            (true, true) => return Err(format!("trueup finds no {type_name} in the files")),
            (false, false) => {}
            (none_has_it, _) => return Ok(!none_has_it),
        }
        let block = files.block(&self.address(tool, change).await?.block());
        block
            .map(|it| setting(files, it))
            .ok_or_else(|| LOST.to_owned())
    }

    /// Whether `-replace` names it. Where that cannot be told, the tool's second plan shows it.
    pub(crate) async fn is_asked_to_replace(&self, tool: &Tool, change: &Change) -> bool {
        let named = tool.replacing();
        !named.is_empty()
            && self
                .address(tool, change)
                .await
                .is_ok_and(|it| named.contains(&it))
    }

    /// What the state holds, whether or not this run looks at it.
    pub(crate) async fn in_state(&self, tool: &Tool) -> Result<&[InState], String> {
        Ok(self.state.get_or_init(|| tool.resources()).await.as_ref()?)
    }

    /// After any `moved` block.
    async fn address(&self, tool: &Tool, change: &Change) -> Result<InstanceAddr, String> {
        let files = self.files.get_or_init(|| load(tool)).as_ref()?;
        let mut found = Vec::new();
        for it in self.in_state(tool).await? {
            if it.address.type_name == change.resource.type_name
                && change.is_about(&it.attributes).await
            {
                found.push(&it.address);
            }
        }
        match found[..] {
            [address] => Ok(files.moved(address).unwrap_or_else(|| address.clone())),
            _ => Err(LOST.to_owned()),
        }
    }
}

const LOST: &str = "trueup cannot tell which block declares it";

fn load(tool: &Tool) -> Result<Config, String> {
    let options = LoadOptions {
        root: tool.folder(),
        environment: tool.environment.clone(),
        modules: (tool.variable("TF_DATA_DIR"))
            .and_then(|_| tool.data_folder().join("modules").canonicalize().ok()),
        unset_variables_unknown: true,
        ..LoadOptions::default()
    };
    // The messages may quote a variable's value, so only the place is given.
    Config::load(&options).map_err(|problems| {
        let place = problems.0.iter().find_map(|it| it.location.as_ref());
        let place = place.map(|it| format!(" at {} line {}", it.file.name, it.line()));
        let place = place.unwrap_or_default();
        format!("trueup cannot read the files{place}; `trueup validate` says why")
    })
}
