//! Gives memory back. Left alone, glibc's allocator keeps the most that each thread ever used.

use std::sync::Arc;
use std::time::Duration;

use super::Server;
use crate::explorer::limits::Limits;

impl Server {
    pub async fn trim_tables(self: Arc<Self>) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let explorer = self.explorer();
            let _ = tokio::task::spawn_blocking(move || {
                explorer.reference.targets.trim(Limits::TABLES_BYTES).then(release)
            })
            .await;
        }
    }
}

/// Large blocks are then mapped on their own, and go back to the system when they are freed.
pub(crate) fn configure() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: mallopt only sets the allocator's parameters.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}

/// Returns the pages that small blocks have left free.
pub(super) fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: malloc_trim touches only free memory, under the allocator's locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
