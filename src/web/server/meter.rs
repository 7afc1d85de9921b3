//! One job's budget of work and memory, and its turn.
//!
//! A body pays for work and memory in proportion to its size. A job that needs more, as `.rept 100000` does, gives up
//! its turn and goes on in the spare lane, where it can delay only its like. Processor time has a say in that move, but
//! never in a refusal for size, which depends on counts alone.

use std::sync::Arc;
use std::time::{Duration, Instant};

use isadex::wording::{grouped, readable};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit as Permit, watch};

use super::jobs::{Jobs, busy};
use super::memory;
use super::room::{BETWEEN_TRIES, Share};
use crate::explorer::budget::Demand;
use crate::explorer::limits::Limits;
use crate::explorer::{Error, Result};

/// A share grows by so much at a time, and a job that takes less has none.
const SHARE_STEP: usize = 4 << 20;

pub(super) struct Meter {
    jobs: Jobs,
    body_bytes: usize,
    turn: Option<Permit>,
    is_spare: bool,
    share: Arc<Share>,
    /// Closed once the client has left.
    client: watch::Sender<()>,
    steps: usize,
    open_ended_steps: usize,
    /// The most memory that the job has had or announced.
    peak: usize,
    memory_at_start: isize,
    time_at_start: Duration,
}

impl Meter {
    /// On the job's thread.
    pub fn new(jobs: Jobs, body_bytes: usize, turn: Permit, share: Arc<Share>, client: watch::Sender<()>) -> Self {
        Self {
            jobs,
            body_bytes,
            turn: Some(turn),
            is_spare: false,
            share,
            client,
            steps: 0,
            open_ended_steps: 0,
            peak: 0,
            memory_at_start: memory::taken_by_thread(),
            time_at_start: thread_time(),
        }
    }

    pub fn judge(&mut self, demand: Demand) -> Result<()> {
        self.check_client()?;
        let limits = &self.jobs.limits;
        self.steps += demand.steps;
        self.open_ended_steps += if demand.is_open_ended { demand.steps } else { 0 };
        let most_steps = limits.most_steps(self.body_bytes);
        if self.open_ended_steps > most_steps {
            let what = format!("The macros, repetitions or names take more than {} steps", grouped(most_steps));
            return Err(Error::past_limit(what, "max-work"));
        }
        let taken = memory::taken_by_thread().wrapping_sub(self.memory_at_start).max(0) as usize;
        if taken + demand.bytes > limits.most_memory() {
            let what = format!("The request needs more than {} of memory", readable(limits.most_memory()));
            return Err(Error::past_limit(what, "max-memory"));
        }
        let peak = self.peak.max(taken + demand.bytes);
        if !self.is_spare && !self.is_paid_for(peak) {
            self.share.insist_on(taken);
            (self.peak, self.is_spare) = (taken, true);
            self.move_to_spare_lane(demand.is_open_ended)?;
        }
        if peak / SHARE_STEP > self.peak / SHARE_STEP {
            self.take_room(peak.next_multiple_of(SHARE_STEP))?;
            if !memory::is_available(demand.bytes) {
                return Err(busy("the system gives it no more memory"));
            }
        }
        self.peak = peak;
        Ok(())
    }

    fn check_client(&self) -> Result<()> {
        if self.client.is_closed() { Err(gone()) } else { Ok(()) }
    }

    fn is_paid_for(&self, memory: usize) -> bool {
        let time = Limits::SMALL_TIME + Duration::from_micros(self.body_bytes as u64);
        self.steps <= Limits::SMALL_STEPS + self.body_bytes / 2
            && self.open_ended_steps <= Limits::SMALL_OPEN_ENDED_STEPS + self.body_bytes / 4
            && memory <= Limits::SMALL_MEMORY + 64 * self.body_bytes
            && thread_time() - self.time_at_start <= time
    }

    /// Work that may yet pass a limit does not wait long, so that its refusal comes soon either way.
    fn move_to_spare_lane(&mut self, is_open_ended: bool) -> Result<()> {
        self.turn = None;
        let turn = self.jobs.spare.turn(self.jobs.limits.queue_timeout);
        self.turn = Some(Handle::current().block_on(async {
            tokio::select! {
                turn = turn => turn,
                () = self.client.closed() => Err(gone()),
                () = tokio::time::sleep(Limits::SPARE_WAIT), if is_open_ended => Err(no_spare_room()),
            }
        })?);
        Ok(())
    }

    /// A job in the spare lane soon gives up, so that two jobs never wait long for each other's memory.
    fn take_room(&self, bytes: usize) -> Result<()> {
        let wait = if self.is_spare { 2 * Limits::SPARE_WAIT } else { self.jobs.limits.queue_timeout };
        let start = Instant::now();
        while !self.share.try_resize(bytes) {
            self.check_client()?;
            if start.elapsed() > wait {
                return Err(if self.is_spare { no_spare_room() } else { busy("others hold its memory") });
            }
            std::thread::sleep(BETWEEN_TRIES);
        }
        Ok(())
    }
}

fn gone() -> Error {
    Error::bad_request("The client has left.")
}

fn no_spare_room() -> Error {
    busy("this request asks for far more work than its size suggests, and such work runs only when there is room")
}

/// The processor time that this thread has used, where the system tells it.
fn thread_time() -> Duration {
    #[cfg(unix)]
    {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call only writes to `time`.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }
    #[cfg(not(unix))]
    Duration::ZERO
}
