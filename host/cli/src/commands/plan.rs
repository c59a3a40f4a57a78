use std::mem::ManuallyDrop;

use anyhow::Result;
use trueup_core::plan::Plan;
use trueup_runtime::adapters::Catalog;
use trueup_runtime::folder::Folder;

use super::Exit;
use crate::adapters::{self, Reach};
use crate::args::{PlanArgs, PlanFormat};
use crate::project::Project;
use crate::render::plan::Setting;
use crate::render::{self, JsonContext, report};
use crate::saved_plan::{Basis, SavedPlan};
use crate::terminal::{self, inert, remark};

pub(super) async fn run(project: &Project, mut args: PlanArgs) -> Result<Exit> {
    args.planning.destroy = args.destroy;
    let config = project.config(&args.inputs).await?;
    let options = project.options(args.planning.options(&args.pace), &args.inputs)?;
    let options = crate::trial::prepare(project, &config, options).await?;
    let state = project.read_state().await?;
    let basis = (args.out.as_ref()).map(|path| (path, Basis::new(project, &config, &state)));
    let outputs = state.outputs.clone();
    let catalog = adapters::catalog(project, Reach::Cloud)?;
    let folder = Folder::new(&config, &catalog, options);
    // The process ends with this command, and freeing a fleet piece by piece is slow.
    let planned = ManuallyDrop::new(folder.plan(state).await?);
    report(&planned.warnings);

    let plan = &planned.plan;
    let setting = Setting::of(project, &args.planning, args.detail);
    let context = JsonContext::new(&config, plan, outputs);
    print(&catalog, plan, &context, setting, args.format.chosen()).await?;
    let differs = plan.has_changes();
    if let Some((path, basis)) = basis {
        let basis = basis.with_adapters(catalog.digests());
        let tfstate = args.inputs.tfstate;
        SavedPlan::new(
            project,
            &config,
            basis,
            args.planning,
            tfstate,
            plan.clone(),
            context,
        )?
        .write(path)?;
        let sim = if project.global.sim { " --sim" } else { "" };
        let next = format!(
            "Saved. To carry it out: trueup apply{sim} {}",
            path.display()
        );
        remark(format_args!("\n{}", inert(&next)));
    }
    Ok(match args.detailed_exitcode && differs {
        true => Exit::Difference,
        false => Exit::Success,
    })
}

pub(super) async fn print(
    catalog: &Catalog,
    plan: &Plan,
    context: &JsonContext,
    setting: Setting<'_>,
    format: PlanFormat,
) -> Result<()> {
    match format {
        PlanFormat::Text => terminal::write(render::plan::text(plan, setting)),
        PlanFormat::Markdown => terminal::write(render::markdown::plan(plan, setting)),
        PlanFormat::Json => {
            let objects = plan.objects.iter().chain(&plan.forecast.objects);
            let types = objects.map(|object| object.type_name.as_str());
            let schemas = adapters::Schemas::load(catalog, types).await?;
            terminal::say_json(&render::terraform_json::plan(
                plan,
                context,
                setting.workspace,
                &schemas,
            ));
        }
    }
    Ok(())
}
