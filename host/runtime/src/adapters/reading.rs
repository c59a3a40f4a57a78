//! Reads objects, and asks again until each answer is one that can be believed.

use futures::future::join_all;
use trueup_core::schema::ResourceSchema;
use trueup_core::{Observed, Request, VendorError};
use trueup_engine::retry::RETRIES;

use super::evidence::{Presence, blame_junk};
use super::provider::{Answer, Subject, deserves_retry};
use super::{AdapterError, Provider};
use crate::gateway::{Exchange, Reader, backoff};

type Reading = Answer<Option<Observed>>;

/// One request of the engine's for objects of one type.
pub(super) struct Read<'a> {
    pub(super) provider: &'a Provider,
    pub(super) subject: Subject<'a>,
    pub(super) schema: &'a ResourceSchema,
    pub(super) wanted: &'a [String],
    pub(super) raw: bool,
    pub(super) must_be_fresh: bool,
}

impl Read<'_> {
    pub(super) async fn run(&self, ids: &[String], reader: &Reader) -> Answer<Vec<Reading>> {
        let mut readings = match self.round(ids, reader).await {
            Err(error) if deserves_retry(&error) => vec![Err(error); ids.len()],
            readings => readings?,
        };
        for retry in 0..RETRIES {
            let unsettled = (ids.iter().zip(&mut readings))
                .filter(|(_, reading)| reading.as_ref().is_err_and(deserves_retry));
            let (ids, slots): (Vec<_>, Vec<_>) = unsettled.map(|(id, it)| (id.clone(), it)).unzip();
            if ids.is_empty() {
                break;
            }
            tokio::time::sleep(backoff(retry)).await;
            let again = self.round(&ids, &self.new_reader()).await;
            let again = again.unwrap_or_else(|error| vec![Err(error); ids.len()]);
            for (slot, reading) in slots.into_iter().zip(again) {
                *slot = reading;
            }
        }
        Ok(readings)
    }

    /// An adapter may serve many ids from one list, so each that it calls gone is asked about alone.
    async fn round(&self, ids: &[String], reader: &Reader) -> Answer<Vec<Reading>> {
        if let [id] = ids {
            return Ok(vec![self.alone(id, reader).await]);
        }
        let (mut readings, _) = self.ask(ids, reader).await?;
        let reader = &self.new_reader();
        let missing = (ids.iter().zip(&mut readings)).filter(|(_, it)| matches!(it, Ok(None)));
        join_all(missing.map(|(id, slot)| async move { *slot = self.alone(id, reader).await }))
            .await;
        Ok(readings)
    }

    async fn alone(&self, id: &String, reader: &Reader) -> Reading {
        let (mut readings, exchanges) = self.ask(std::slice::from_ref(id), reader).await?;
        let none = || Err(AdapterError::Internal("`read` gave no reading".into()));
        let object = readings.pop().unwrap_or_else(none)?;
        if object.is_none() {
            self.provider.absence.confirm(id, &exchanges).await?;
        }
        Ok(object)
    }

    /// One call of the adapter. The objects that it found are checked, and the gone ones not yet.
    async fn ask(&self, ids: &[String], reader: &Reader) -> Answer<(Vec<Reading>, Vec<Exchange>)> {
        let (reader, transcript) = reader.with_transcript();
        let guest = self.provider.guest(self.subject, reader);
        let readings = guest.read(ids.to_vec(), self.wanted, self.raw).await;
        let exchanges = transcript.take();
        let readings = readings.map_err(|error| blame_junk(error, &exchanges))?;

        // A reading is as old as its first reply, and a write made from an old one could undo something.
        if let Some(request) = transcript.held_up_by().filter(|_| self.must_be_fresh) {
            return Err(outdated(&request));
        }

        let presence = Presence::of(self.schema, ids, &exchanges);
        let checked = |(id, reading): (&String, Reading)| {
            let object = reading.map_err(|error| blame_junk(error, &exchanges))?;
            if let Some(object) = &object {
                (self.provider).note_reading(self.subject, Some(id), &object.value);
                presence.confirm(id)?;
                self.provider.fit(self.subject, &object.value)?;
                presence.confirm_whole(id, &object.value)?;
            }
            Ok(object)
        };
        let readings: Vec<_> = ids.iter().zip(readings).map(checked).collect();
        if readings.iter().any(|it| matches!(it, Ok(Some(_)))) {
            self.provider.absence.note_found(&exchanges);
        }
        Ok((readings, exchanges))
    }

    /// It has no reply from before, and still sends a request that many objects need only once.
    fn new_reader(&self) -> Reader {
        Reader::sharing(&self.provider.gateway)
    }
}

fn outdated(request: &Request) -> AdapterError {
    AdapterError::Inconclusive(VendorError {
        request: request.to_string(),
        status: None,
        message: "it needed retries each time, and the rest of the reading grew old meanwhile"
            .into(),
        request_id: None,
    })
}
