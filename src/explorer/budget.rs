//! Lets work anywhere on a job's thread answer to that job's budget. A thread without one, as a command's, may do
//! anything.
//!
//! Work is counted in steps: about what it takes to assemble a short statement. Any of these calls may pause the job.
//! Once one fails, all later ones do and the job's own answer is thrown away, so a caller that cannot pass an error on
//! need only hurry to its end.

use std::cell::RefCell;

use super::Result;

#[derive(Clone, Copy, Default)]
pub(crate) struct Demand {
    pub steps: usize,
    /// Memory that is about to be taken.
    pub bytes: usize,
    /// Whether the input gives no hint of how much more will follow, as with a macro.
    pub is_open_ended: bool,
}

type Judge = Box<dyn FnMut(Demand) -> Result<()>>;

struct Budget {
    judge: Judge,
    verdict: Result<()>,
}

thread_local! {
    static BUDGET: RefCell<Option<Budget>> = const { RefCell::new(None) };
}

/// Runs `work` with each of its demands put to `judge`.
pub(crate) fn within<T>(judge: impl FnMut(Demand) -> Result<()> + 'static, work: impl FnOnce() -> T) -> Result<T> {
    /// The thread goes on to other work, even after a panic.
    struct End;
    impl Drop for End {
        fn drop(&mut self) {
            BUDGET.take();
        }
    }
    let _end = End;
    BUDGET.set(Some(Budget { judge: Box::new(judge), verdict: Ok(()) }));
    let outcome = work();
    BUDGET.take().map_or(Ok(()), |budget| budget.verdict).map(|()| outcome)
}

pub(crate) fn demand(demand: Demand) -> Result<()> {
    BUDGET.with_borrow_mut(|budget| {
        let Some(Budget { judge, verdict }) = budget else { return Ok(()) };
        if verdict.is_ok() {
            *verdict = judge(demand);
        }
        verdict.clone()
    })
}

/// Fails if the job has too much memory, or its client has left.
pub(crate) fn check() -> Result<()> {
    demand(Demand::default())
}

/// Work of a known size is about to start.
pub(crate) fn announce(steps: usize, bytes: usize) -> Result<()> {
    demand(Demand { steps, bytes, is_open_ended: false })
}

/// Some more of work whose end is not in sight.
pub(crate) fn spend(steps: usize) -> Result<()> {
    demand(Demand { steps, bytes: 0, is_open_ended: true })
}

/// An answer being written, which asks the budget before it grows.
#[derive(Default)]
pub(crate) struct Output {
    pub bytes: Vec<u8>,
}

impl Output {
    #[cold]
    fn grow(&mut self, needed: usize) -> Result<()> {
        let more = self.bytes.len().clamp(1 << 10, 1 << 20).max(self.bytes.len() / 8).max(needed);
        announce(0, more)?;
        self.bytes.reserve_exact(more);
        Ok(())
    }
}

impl std::io::Write for Output {
    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> std::io::Result<()> {
        if bytes.len() > self.bytes.capacity() - self.bytes.len() {
            self.grow(bytes.len()).map_err(std::io::Error::other)?;
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl std::fmt::Write for Output {
    #[inline]
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        std::io::Write::write_all(self, text.as_bytes()).map_err(|_| std::fmt::Error)
    }
}
