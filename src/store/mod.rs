//! All SQL. A database is written once by ingest and then only read, so its schema needs no migrations.

pub(crate) mod amdgpu;
pub(crate) mod crossref;
mod instructions;
pub(crate) mod matcher;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::path::Path;

use anyhow::ensure;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, QueryBuilder, Sqlite, SqliteConnection, SqlitePool};

pub(crate) use self::instructions::Filter;
use isadex::catalog::Id;

const SCHEMA: &str = concat!(include_str!("catalog.sql"), include_str!("cross_references.sql"));

/// A finished database.
pub(crate) struct Store {
    pool: SqlitePool,
}

impl Store {
    pub async fn open(path: &Path) -> sqlx::Result<Self> {
        // Immutable, so that it needs no locks and can lie on a read-only volume.
        let options = SqliteConnectOptions::new().filename(path).read_only(true).immutable(true);
        let options = options.pragma("mmap_size", "268435456").row_buffer_size(4096).disable_statement_logging();
        let pool = SqlitePoolOptions::new().max_connections(8).test_before_acquire(false).idle_timeout(None);
        Ok(Self { pool: pool.max_lifetime(None).connect_with(options).await? })
    }

    pub async fn count(&self, table: &'static str) -> sqlx::Result<usize> {
        let query = sqlx::query_scalar::<_, i64>(AssertSqlSafe(format!("SELECT count(*) FROM {table}")));
        Ok(query.fetch_one(&self.pool).await? as usize)
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

/// Makes an empty database, with a transaction open for the writers.
pub(crate) async fn create(path: &Path) -> anyhow::Result<SqliteConnection> {
    // A draft that fails is thrown away whole, so it needs no journal. References are checked once, in `finish`.
    let options = SqliteConnectOptions::new().filename(path).create_if_missing(true).foreign_keys(false);
    let options = options.journal_mode(SqliteJournalMode::Off).synchronous(SqliteSynchronous::Off);
    let mut connection = options.pragma("cache_size", "-131072").disable_statement_logging().connect().await?;
    sqlx::raw_sql(SCHEMA).execute(&mut connection).await?;
    sqlx::query("BEGIN").execute(&mut connection).await?;
    Ok(connection)
}

/// Commits what the writers wrote, and fails if a row refers to one that is not there.
pub(crate) async fn finish(mut connection: SqliteConnection) -> anyhow::Result<()> {
    sqlx::raw_sql("COMMIT; ANALYZE").execute(&mut connection).await?;
    let dangling: Vec<(String, String)> =
        sqlx::query_as("SELECT DISTINCT \"table\", parent FROM pragma_foreign_key_check")
            .fetch_all(&mut connection)
            .await?;
    ensure!(dangling.is_empty(), "some rows refer to missing ones (table, parent): {dangling:?}");
    Ok(connection.close().await?)
}

/// One cell to insert. Build a row of them with `row![id, name]`.
pub(crate) enum Value<'a> {
    Null,
    Integer(i64),
    Text(Cow<'a, str>),
}

macro_rules! integer_values {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Value<'_> {
            fn from(value: $integer) -> Self {
                Self::Integer(value as i64)
            }
        }
    )*};
}

integer_values!(bool, u8, u16, u32, usize, i32, i64);

impl<T> From<Id<T>> for Value<'_> {
    fn from(id: Id<T>) -> Self {
        id.index().into()
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<&'a String> for Value<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

macro_rules! row {
    ($($cell:expr),* $(,)?) => { [$($crate::store::Value::from($cell)),*] };
}
use row;

/// Inserts rows into `target`, a table with or without a list of columns: `"gpu (id, name)"`.
async fn insert<'a, const N: usize>(
    connection: &mut SqliteConnection,
    target: &'static str,
    rows: impl IntoIterator<Item = [Value<'a>; N]>,
) -> sqlx::Result<()> {
    // Each statement crosses to sqlx's worker thread and back, which costs far more than a row.
    const ROWS_IN_A_STATEMENT: usize = 500;
    let mut rows = rows.into_iter().peekable();
    while rows.peek().is_some() {
        let mut query = QueryBuilder::<Sqlite>::new(format!("INSERT INTO {target} "));
        query.push_values(rows.by_ref().take(ROWS_IN_A_STATEMENT), |mut values, row| {
            for cell in row {
                match cell {
                    Value::Null => values.push_bind(None::<i64>),
                    Value::Integer(integer) => values.push_bind(integer),
                    Value::Text(text) => values.push_bind(text.into_owned()),
                };
            }
        });
        query.build().execute(&mut *connection).await?;
    }
    Ok(())
}
