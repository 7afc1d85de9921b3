//! The caps of the server, which are flags of `isadex serve`.

use std::time::Duration;

use bytesize::ByteSize;

#[derive(Clone, Copy, Debug, Hash, clap::Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct Limits {
    /// Assembly or hex in one request
    #[arg(long, env = "ISADEX_MAX_TEXT", default_value = "16MiB", value_name = "SIZE", value_parser = size)]
    pub max_text: usize,
    /// The text that one request's macros and repetitions expand to
    #[arg(long, env = "ISADEX_MAX_EXPANSION", default_value = "16MiB", value_name = "SIZE", value_parser = size)]
    pub max_expansion: usize,
    /// An uploaded file
    #[arg(long, env = "ISADEX_MAX_UPLOAD", default_value = "128MiB", value_name = "SIZE", value_parser = size)]
    pub max_upload: usize,
    /// What an upload's compressed bundles inflate to, together
    #[arg(long, env = "ISADEX_MAX_INFLATED", default_value = "256MiB", value_name = "SIZE", value_parser = size)]
    pub max_inflated: usize,
    /// Kernels and functions in one answer
    #[arg(long, env = "ISADEX_MAX_FUNCTIONS", default_value = "100000", value_name = "N", value_parser = count)]
    pub max_functions: usize,
    /// Instructions in one answer
    #[arg(long, env = "ISADEX_MAX_INSTRUCTIONS", default_value = "500000", value_name = "N", value_parser = count)]
    pub max_instructions: usize,
    /// Instructions in one answer with `explain`
    #[arg(long, env = "ISADEX_MAX_EXPLAINED", default_value = "20000", value_name = "N", value_parser = count)]
    pub max_explained: usize,
    /// Steps that one request's macros, repetitions and C++ names take, beyond 4 for each byte of its body
    /// [default: 2,500,000, and more if --max-instructions or --max-expansion is raised]
    #[arg(long, env = "ISADEX_MAX_WORK", value_name = "N", value_parser = count)]
    max_work: Option<usize>,
    /// Memory for the work on one request [default: 512MiB, and more if the sizes above are raised]
    #[arg(long, env = "ISADEX_MAX_MEMORY", value_name = "SIZE", value_parser = size)]
    max_memory: Option<usize>,
    /// Characters in a search, a filter or a name
    #[arg(long, env = "ISADEX_MAX_QUERY", default_value = "2000", value_name = "N", value_parser = count)]
    pub max_query: usize,
    /// Items in one page of a list
    #[arg(long, env = "ISADEX_MAX_PAGE_SIZE", default_value = "10000", value_name = "N", value_parser = count)]
    pub max_page_size: usize,
    /// Large requests that are worked on at once, and as many small ones that ask for much
    #[arg(long, env = "ISADEX_MAX_JOBS", default_value = "1", value_name = "N", value_parser = count)]
    pub max_jobs: usize,
    /// Large requests that may wait for their turn; one more gets 503
    #[arg(long, env = "ISADEX_MAX_QUEUE", default_value = "16", value_name = "N", value_parser = count)]
    pub max_queue: usize,
    /// Open connections; one more waits to be accepted
    #[arg(long, env = "ISADEX_MAX_CONNECTIONS", default_value = "2048", value_name = "N", value_parser = count)]
    pub max_connections: usize,
    /// How long a request may wait for its turn before it gets 503
    #[arg(long, env = "ISADEX_QUEUE_TIMEOUT", default_value = "20", value_name = "SECONDS", value_parser = seconds)]
    pub queue_timeout: Duration,
    /// How long a client may send or read nothing before it is cut off
    #[arg(long, env = "ISADEX_CLIENT_TIMEOUT", default_value = "30", value_name = "SECONDS", value_parser = seconds)]
    pub client_timeout: Duration,
}

impl Limits {
    /// A request with no larger a body does not wait behind large ones.
    pub const SMALL_BODY_BYTES: usize = 64 << 10;
    /// Small requests that are worked on at once, and that may wait.
    pub const SMALL_JOBS: usize = 2;
    pub const SMALL_QUEUE: usize = 512;
    /// What any job may take before it moves to the spare lane. Its body pays for more.
    pub const SMALL_STEPS: usize = 50_000;
    pub const SMALL_OPEN_ENDED_STEPS: usize = 10_000;
    pub const SMALL_MEMORY: usize = 16 << 20;
    pub const SMALL_TIME: Duration = Duration::from_millis(50);
    /// How long work that may yet pass a limit waits for the spare lane.
    pub const SPARE_WAIT: Duration = Duration::from_millis(200);
    /// A larger answer needs room until it is read.
    pub const UNCOUNTED_ANSWER_BYTES: usize = 128 << 10;
    /// A larger answer is compressed off the server's threads.
    pub const SMALL_ANSWER_BYTES: usize = 512 << 10;
    /// A longer page of a list is made off the server's threads.
    pub const SMALL_PAGE_SIZE: usize = 1000;
    /// A client that moves fewer bytes a second uses up its timeout.
    pub const SLOWEST_CLIENT: usize = 32 << 10;
    /// A request's address and headers.
    pub const HEAD_BYTES: usize = 96 << 10;

    /// The encoder's tables for the instructions that were asked about, on all GPUs together.
    pub const TABLES_BYTES: usize = 16 << 20;

    pub fn most_steps(&self, body_bytes: usize) -> usize {
        let usual = (5 * self.max_instructions).max(self.max_expansion / 8).max(2_500_000);
        self.max_work.unwrap_or(usual) + 4 * body_bytes
    }

    pub fn most_memory(&self) -> usize {
        let needs = [32 * self.max_text, 2 * self.max_upload + self.max_inflated, 1024 * self.max_instructions];
        self.max_memory.unwrap_or(needs.into_iter().fold(512 << 20, usize::max))
    }

    /// For each job, the largest upload and a text that comes in meanwhile.
    pub fn room_for_bodies(&self) -> usize {
        self.max_jobs * (self.max_upload.max(3 * self.max_text) + self.max_text.max(Self::SMALL_BODY_BYTES))
    }

    /// For each job its most, and some for small jobs and unread answers meanwhile.
    pub fn room_for_work(&self) -> usize {
        self.max_jobs * self.most_memory() + (64 << 20)
    }

    /// What slow readers may keep of that: for each job, about one answer of the most instructions.
    pub fn room_for_answers(&self) -> usize {
        self.max_jobs * (self.max_instructions * 256).max(64 << 20)
    }

    /// Lines, symbols and a dump's words take far more memory than their text, so a text may not be all short ones.
    pub fn max_lines(&self) -> usize {
        (self.max_text / 16).max(1 << 20)
    }

    pub fn max_words(&self) -> usize {
        5 * self.max_lines()
    }
}

fn size(text: &str) -> Result<usize, &'static str> {
    let bytes = text.trim().parse::<ByteSize>().ok().map(|size| size.0 as usize);
    bytes.filter(|bytes| (1..=4 << 30).contains(bytes)).ok_or("give a size of up to 4GiB, such as 500kB or 16MiB")
}

fn count(text: &str) -> Result<usize, &'static str> {
    let count = text.trim().replace([',', '_'], "").parse().ok();
    count.filter(|count| (1..=100_000_000).contains(count)).ok_or("give a whole number from 1 to 100,000,000")
}

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().trim_end_matches('s').parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give seconds, more than 0 and up to 86400")
}
