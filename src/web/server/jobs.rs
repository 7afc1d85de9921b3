//! Runs work off the server's threads, with bounded concurrency and memory.
//!
//! A job starts in the lane that its body's size decides, so someone typing in the workbench does not wait behind
//! uploads. One that outgrows its body moves to the spare lane: see `meter`. A turn is held only while computing.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Bytes, HttpBody};
use axum::response::{IntoResponse, Response};
use tokio::sync::{OwnedSemaphorePermit as Permit, Semaphore, SemaphorePermit, watch};
use tokio::task::spawn_blocking;

use super::meter::Meter;
use super::room::{Room, Share};
use super::{Received, memory};
use crate::explorer::code::Quota;
use crate::explorer::limits::Limits;
use crate::explorer::{Error, ErrorKind, Result, budget};

#[derive(Clone)]
pub(in crate::web) struct Jobs {
    pub(super) limits: Limits,
    pub(super) small: Lane,
    pub(super) large: Lane,
    pub(super) spare: Lane,
    pub(super) bodies: Room,
    /// Uploads that wait for room.
    pub(super) paused: Pool,
    /// For jobs, and for answers until they are read.
    pub(super) work: Room,
}

/// Travels with a job's response, to count it until it is on its way to the client.
#[derive(Clone)]
pub(super) struct Held {
    _share: Arc<Share>,
}

impl Jobs {
    pub(super) fn new(limits: Limits) -> Self {
        Self {
            limits,
            small: Lane::new(Limits::SMALL_JOBS, Limits::SMALL_QUEUE),
            large: Lane::new(limits.max_jobs, limits.max_queue),
            spare: Lane::new(limits.max_jobs, limits.max_queue),
            bodies: Room::new(limits.room_for_bodies(), limits.room_for_bodies()),
            paused: Pool::new(limits.max_queue),
            work: Room::new(limits.room_for_work(), limits.room_for_answers()),
        }
    }

    /// Dropping the future, as a connection does when its client leaves, ends the job at its next check.
    pub async fn run(
        &self,
        body: Received,
        work: impl FnOnce(Bytes, &Quota) -> Result<Response> + Send + 'static,
    ) -> Result<Response> {
        let (jobs, Received { bytes, share: body_share }) = (self.clone(), body);
        let lane = if body_share.is_some() { &self.large } else { &self.small };
        let turn = lane.turn(self.limits.queue_timeout).await?;
        let (client, _is_waiting) = watch::channel(());
        let job = move || {
            let (quota, share) = (Quota::new(jobs.limits), Arc::new(jobs.work.share()));
            let mut meter = Meter::new(jobs, bytes.len(), turn, share.clone(), client);
            let response = budget::within(move |demand| meter.judge(demand), || work(bytes, &quota));
            let response = response.flatten().into_response();
            let (was_large, size) = (share.size() > Limits::SMALL_MEMORY, response.body().size_hint().lower());
            share.insist_on(size as usize);
            drop(body_share);
            if was_large {
                memory::release();
            }
            (axum::Extension(Held { _share: share }), response).into_response()
        };
        Ok(spawn_blocking(job).await?)
    }

    /// For work that the catalog bounds, such as a long page of a list.
    pub(super) async fn run_small(&self, work: impl FnOnce() -> Response + Send + 'static) -> Result<Response> {
        let turn = self.small.turn(self.limits.queue_timeout).await?;
        Ok(spawn_blocking(move || (work(), turn).0).await?)
    }
}

pub(super) fn busy(why: &str) -> Error {
    Error::new(ErrorKind::Busy, format!("The server is busy: {why}. Try again in a few seconds."))
}

/// A number of like things to wait for, in order of arrival.
#[derive(Clone)]
pub(super) struct Pool {
    size: usize,
    free: Arc<Semaphore>,
}

impl Pool {
    fn new(size: usize) -> Self {
        Self { size, free: Arc::new(Semaphore::new(size)) }
    }

    pub fn enter(&self) -> Result<SemaphorePermit<'_>> {
        self.free.try_acquire().map_err(|_| busy("too many requests are waiting (`--max-queue`)"))
    }

    pub fn taken(&self) -> usize {
        self.size - self.free.available_permits()
    }
}

#[derive(Clone)]
pub(super) struct Lane {
    pub turns: Pool,
    pub places: Pool,
}

impl Lane {
    fn new(turns: usize, places: usize) -> Self {
        Self { turns: Pool::new(turns), places: Pool::new(places) }
    }

    pub async fn turn(&self, wait: Duration) -> Result<Permit> {
        let _place = self.places.enter()?;
        let turn = tokio::time::timeout(wait, self.turns.free.clone().acquire_owned()).await;
        turn.map_err(|_| busy("this request waited too long for its turn (`--queue-timeout`)"))?
            .map_err(Error::internal)
    }
}
