//! Planning for an object that is in the state and stays in the files.

use bytes::Bytes;
use tonic::Status;
use trueup_core::exposed::affected_by;

use super::earlier::Earlier;
use super::{deletion, effects, spelling};
use crate::change::{Change, Part, parts};
use crate::notes::Notes;
use crate::pools::{conversion, pending, stopgap};
use crate::protocol::{Dynamic, Note, PlanReply, PlanRequest, Step, Whole};

/// How the plan that the tool holds differs from the provider's own.
#[derive(Clone, Default)]
pub(crate) struct Intervention {
    /// What was planned with. The apply's own configuration takes no account of `ignore_changes`.
    pub config: Option<Dynamic>,
    /// Whether that has the state's spelling in places.
    pub is_respelled: bool,
    /// The provider's values of the attributes that trueup made unknown.
    pub opened: Vec<(String, Dynamic)>,
    pub takeover: Option<Takeover>,
    /// The private data and the identity in the state, in place of which a takeover has a new pool's.
    pub prior_data: (Bytes, Option<Bytes>),
}

/// trueup carries the change out itself, by way of the provider.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Takeover {
    /// The plan shows a new pool's values.
    Replacement,
    /// The pool stays, and an earlier run's stopgap is to go.
    WindUp,
}

/// A plan on its way from the provider to the tool.
struct Draft {
    change: Change,
    request: Whole<PlanRequest>,
    reply: Whole<PlanReply>,
    intervention: Intervention,
}

pub(super) async fn plan(
    change: Change,
    request: Whole<PlanRequest>,
    reply: Whole<PlanReply>,
    notes: &Notes,
) -> Result<Whole<PlanReply>, Status> {
    let (run, connection) = (change.run(), &change.resource.connection);
    connection
        .seen
        .note(change.object(&change.prior), change.config.clone());
    run.rest_of_plan.note_staying(change.object(&change.prior));
    let earlier = Earlier::of(&change).await.unwrap_or_else(|why| {
        notes.fail("cannot read the saved plan", why.0);
        Earlier::Saved(None)
    });
    let mut draft = Draft {
        change: change.clone(),
        request,
        reply,
        intervention: Intervention::default(),
    };
    draft.respell(&earlier).await?;
    let takeover = draft.choose_takeover(&earlier, notes).await?;
    match takeover {
        Some(Takeover::Replacement) => draft.show_a_new_pool(notes).await?,
        Some(Takeover::WindUp) => draft.open_for_wind_up(&earlier),
        None => {}
    }
    if takeover.is_some() {
        run.options
            .objection_to_losing_pools()
            .into_iter()
            .for_each(|it| notes.refuse(it));
    }
    if takeover != Some(Takeover::Replacement) && !draft.replaces() && draft.has_changes() {
        let parts = parts(&draft.change, &draft.change.prior).await;
        if earlier.is_nothing() || run.options.objection_to_losing_pools().is_some() {
            effects::explain(&draft.change, &parts, notes).await;
        }
        draft.open_affected_outputs(&parts.unwrap_or_default(), &earlier);
    }
    if !earlier.is_nothing() {
        notes.drop_warnings();
    }
    draft.intervention.takeover = takeover;
    draft.intervention.config = Some(draft.change.config.clone());
    draft.intervention.prior_data = (
        draft.request.private.clone(),
        draft.request.identity.clone(),
    );
    run.takeovers.note(&change, takeover);
    (connection.interventions.borrow_mut()).insert(change.key(), draft.intervention);
    Ok(draft.reply)
}

/// The places for which the tool would replace the object, or its provider would within an update.
pub(crate) fn replacing_paths(change: &Change, reply: &PlanReply) -> Vec<Vec<Step>> {
    let paths = reply.requires_replace.iter().map(Step::decode_path);
    let differs = |path: &Vec<Step>| {
        let (prior, planned) = (change.prior.at(path), change.planned.at(path));
        prior.is_null() != planned.is_null() || !prior.is_like(planned)
    };
    let rotated = change
        .resource
        .schema
        .pool
        .iter()
        .flat_map(|it| &it.rotated);
    let is_edited = |path: &Vec<Step>| !change.prior.at(path).is_like(change.planned.at(path));
    let rotated = rotated.map(|path| change.config.path_to(path));
    (paths.filter(differs).chain(rotated.filter(is_edited))).collect()
}

impl Draft {
    fn has_changes(&self) -> bool {
        !self.change.prior.is_like(&self.change.planned)
    }

    fn replaces(&self) -> bool {
        !replacing_paths(&self.change, &self.reply).is_empty()
    }

    /// Asks the provider again, with the state's spelling where the files mean the same.
    async fn respell(&mut self, earlier: &Earlier<'_>) -> Result<(), Status> {
        if !self.has_changes() {
            return Ok(());
        }
        let mut paths = spelling::respelled(&self.change).await;
        paths.retain(|path| earlier.lets_keep(path));
        let proposed = Dynamic::decode(&self.request.proposed);
        let Some(mut proposed) = proposed.filter(|_| !paths.is_empty()) else {
            return Ok(());
        };
        let (mut config, mut request) = (self.change.config.clone(), self.request.clone());
        for path in &paths {
            config.set(path, self.change.prior.at(path).clone());
            proposed.set(path, self.change.prior.at(path).clone());
        }
        (request.config, request.proposed) = (config.encode(), proposed.encode());
        let reply = self
            .change
            .resource
            .connection
            .providers_plan(&request)
            .await?;
        if let Some(planned) = Dynamic::decode(&reply.planned)
            && !Note::any_error(&reply.notes)
        {
            self.intervention.is_respelled = true;
            (self.change.config, self.change.planned) = (config, planned);
            (self.request, self.reply) = (request, reply);
        }
        Ok(())
    }

    async fn choose_takeover(
        &self,
        earlier: &Earlier<'_>,
        notes: &Notes,
    ) -> Result<Option<Takeover>, Status> {
        let (change, replaces) = (&self.change, self.replaces());
        match earlier {
            Earlier::Nothing => {}
            Earlier::InThisRun(takeover) => return Ok(*takeover),
            // An id that is open in an update is the sign of a takeover, unless the provider left it so.
            Earlier::Saved(_) => {
                let is_taken_over = stopgap::name(change).is_some()
                    && earlier.lets_be_unknown(&[Step::Name("id".into())])
                    && (replaces
                        || !change.planned.member("id").is_unknown()
                        || stopgap::exists(change, notes).await);
                if !is_taken_over {
                    return Ok(None);
                }
                let as_new = Dynamic::decode(&self.plan_of_a_new_pool().await?.planned);
                return Ok(Some(
                    match replaces
                        || as_new.is_some_and(|it| earlier.is_as_open_as(&it, &change.config))
                    {
                        true => Takeover::Replacement,
                        false => Takeover::WindUp,
                    },
                ));
            }
        }
        if replaces {
            let paths = replacing_paths(change, &self.reply);
            if let Some(why) = conversion::obstacle(change, &paths).await {
                deletion::plan_replacement(change, &why, notes).await;
                return Ok(None);
            }
        }
        pending::uncordon_if_a_drain_was_killed(change, notes).await;
        let is_pending = stopgap::exists(change, notes).await;
        if is_pending {
            stopgap::announce(change, notes);
        } else if replaces && change.run().options.objection_to_losing_pools().is_none() {
            conversion::announce(change, notes).await;
        }
        Ok(match is_pending {
            true if replaces || stopgap::has_outlived_its_pool(change).await => {
                Some(Takeover::Replacement)
            }
            true => Some(Takeover::WindUp),
            false => replaces.then_some(Takeover::Replacement),
        })
    }

    async fn plan_of_a_new_pool(&self) -> Result<Whole<PlanReply>, Status> {
        let (mut request, config) = (
            self.request.clone(),
            conversion::config_of_heir(&self.change),
        );
        (request.config, request.proposed) = (config.encode(), config.encode());
        request.prior = Dynamic::Null.encode();
        (request.private, request.identity) = Default::default();
        self.change
            .resource
            .connection
            .providers_plan(&request)
            .await
    }

    /// The provider's plan for a create says which values are unknown until the new pool exists.
    async fn show_a_new_pool(&mut self, notes: &Notes) -> Result<(), Status> {
        self.reply = self.plan_of_a_new_pool().await?;
        self.reply.requires_replace.clear();
        match Dynamic::decode(&self.reply.planned) {
            Some(planned) => self.change.planned = planned,
            None => notes.fail("cannot replace it", "its plan is not in MessagePack"),
        }
        if !Note::any_error(&self.reply.notes) {
            self.open(["id".to_owned()], &Earlier::Nothing);
        }
        Ok(())
    }

    /// An unknown id makes this an update, even if nothing else differs.
    fn open_for_wind_up(&mut self, earlier: &Earlier<'_>) {
        let schema = self.change.resource.schema.clone();
        let of_nodes = schema.pool.iter().flat_map(|it| it.node_outputs.clone());
        self.open(of_nodes.chain(["id".to_owned()]), earlier);
    }

    fn open_affected_outputs(&mut self, parts: &[Part], earlier: &Earlier<'_>) {
        if let Some(own) = parts.iter().find(|it| it.desired.inline.is_none()) {
            self.open(
                affected_by(&own.desired.kind.schema.fields, &own.changed),
                earlier,
            );
        }
    }

    /// Makes attributes unknown. Only those that are computed and not configured may be.
    fn open(&mut self, names: impl IntoIterator<Item = String>, earlier: &Earlier<'_>) {
        let mut planned = Dynamic::decode(&self.reply.planned).unwrap_or_default();
        for name in names {
            let known = planned.member(&name).clone();
            if self.change.resource.block.computes(&name)
                && self.change.config.member(&name).is_null()
                && !known.is_unknown()
                && earlier.lets_be_unknown(&[Step::Name(name.clone())])
            {
                planned.set_member(&name, Dynamic::unknown());
                self.reply.planned = planned.encode();
                self.intervention.opened.push((name, known));
            }
        }
    }
}
