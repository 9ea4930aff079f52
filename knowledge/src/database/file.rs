//! What the two memories' tables have in common: the file, its versions, and a table of symbols each.

use foldhash::HashMap;
use rusqlite::{Connection, MAIN_DB, OptionalExtension, Params, Row};
use tercel_engine::{Symbol, program::Constant};

use super::{Database, DatabaseError, episodic, semantic};

pub(super) type Outcome<T = ()> = Result<T, DatabaseError>;

impl From<rusqlite::Error> for DatabaseError {
    fn from(error: rusqlite::Error) -> Self {
        Self(error.to_string())
    }
}

pub(super) fn damaged(what: &str) -> DatabaseError {
    DatabaseError(format!("it is damaged: {what}"))
}

pub(super) fn read(bytes: &[u8]) -> Outcome<Database> {
    if !bytes.starts_with(b"SQLite format 3\0") {
        return Err(DatabaseError("it is not an SQLite database".into()));
    }
    let mut connection = Connection::open_in_memory()?;
    connection.deserialize_read_exact(MAIN_DB, bytes, bytes.len(), true)?;
    // Reading a view could take any time at all.
    connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    let file = File(&connection);
    let mut database = Database::default();
    if file.has_memory("smem", semantic::VERSION)? {
        database.concepts = Some(semantic::read(file)?.into());
    }
    if file.has_memory("epmem", episodic::VERSION)? {
        database.episodes = Some(episodic::read(file)?.into());
    }
    if database.concepts.is_none() && database.episodes.is_none() {
        return Err(DatabaseError("it has neither of Soar's memories".into()));
    }
    Ok(database)
}

pub(super) fn write(database: &Database) -> Outcome<Vec<u8>> {
    let mut connection = Connection::open_in_memory()?;
    connection.execute_batch("BEGIN; CREATE TABLE versions (system TEXT PRIMARY KEY, version_number TEXT)")?;
    let file = File(&connection);
    if let Some(concepts) = &database.concepts {
        semantic::write(file, concepts, database.mode)?;
    }
    if let Some(episodes) = &database.episodes {
        episodic::write(file, episodes)?;
    }
    connection.execute_batch("COMMIT")?;
    Ok(connection.serialize(MAIN_DB)?.to_vec())
}

#[derive(Clone, Copy)]
pub(super) struct File<'a>(&'a Connection);

impl File<'_> {
    pub(super) fn has_table(self, name: &str) -> Outcome<bool> {
        Ok(self.0.prepare("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?")?.exists([name])?)
    }

    fn has_memory(self, memory: &str, version: &str) -> Outcome<bool> {
        if !self.has_table(&format!("{memory}_symbols_type"))? {
            return Ok(false);
        }
        let query = "SELECT CAST(version_number AS TEXT) FROM versions WHERE system = ?";
        match self.0.query_row(query, [format!("{memory}_schema")], |row| row.get::<_, String>(0)).optional()? {
            Some(found) if found == version => Ok(true),
            found => Err(DatabaseError(format!(
                "its {memory} tables are of version {}, and those of Soar 9.6 are of {version}",
                found.as_deref().map_or("unknown".into(), tercel_text::brief)
            ))),
        }
    }

    pub(super) fn each(self, query: &str, mut visit: impl FnMut(&Row) -> Outcome) -> Outcome {
        let mut statement = self.0.prepare(query)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    pub(super) fn run(self, statements: &str) -> Outcome {
        Ok(self.0.execute_batch(statements)?)
    }

    /// Adds a row that has a value for each of its table's columns.
    pub(super) fn insert<const COUNT: usize>(self, table: &str, values: [&dyn rusqlite::ToSql; COUNT]) -> Outcome {
        self.insert_all(table, COUNT, &values[..])
    }

    pub(super) fn insert_all(self, table: &str, count: usize, values: impl Params) -> Outcome {
        let statement = format!("INSERT INTO {table} VALUES (?{})", ", ?".repeat(count - 1));
        self.0.prepare_cached(&statement)?.execute(values)?;
        Ok(())
    }

    /// A memory's constants, by their numbers.
    pub(super) fn symbols(self, memory: &str) -> Outcome<Symbols> {
        let mut symbols = HashMap::default();
        let mut read = |kind: &str, constant: fn(&Row) -> rusqlite::Result<Constant>| {
            self.each(
                &format!("SELECT s_id, symbol_value FROM {memory}_symbols_{kind} WHERE symbol_value NOT NULL"),
                |row| {
                    symbols.insert(row.get(0)?, constant(row)?);
                    Ok(())
                },
            )
        };
        read("string", |row| row.get(1).map(Constant::Text))?;
        read("integer", |row| row.get(1).map(Constant::Integer))?;
        read("float", |row| row.get(1).map(Constant::Float))?;
        Ok(Symbols(symbols))
    }
}

pub(super) struct Symbols(HashMap<i64, Constant>);

impl Symbols {
    pub(super) fn get(&self, number: i64) -> Outcome<Symbol<'_>> {
        self.0.get(&number).map(Symbol::from).ok_or_else(|| damaged("it names a symbol that it does not have"))
    }
}

/// Writes a memory's constants as they are first met, and numbers them.
pub(super) struct SymbolWriter<'a> {
    file: File<'a>,
    memory: &'static str,
    /// By kind and spelling.
    numbers: HashMap<(u8, String), i64>,
    first: i64,
}

impl<'a> SymbolWriter<'a> {
    /// Creates the tables that both memories have. The first constant gets the number `first`.
    pub(super) fn create(file: File<'a>, memory: &'static str, version: &str, first: i64) -> Outcome<Self> {
        file.insert("versions", [&format!("{memory}_schema"), &version])?;
        file.run(&format!(
            "CREATE TABLE {memory}_persistent_variables (variable_id INTEGER PRIMARY KEY, variable_value INTEGER);
             CREATE TABLE {memory}_symbols_type (s_id INTEGER PRIMARY KEY, symbol_type INTEGER);
             CREATE TABLE {memory}_ascii (ascii_num INTEGER PRIMARY KEY, ascii_chr TEXT)"
        ))?;
        for (kind, column) in [("string", "TEXT"), ("integer", "INTEGER"), ("float", "REAL")] {
            file.run(&format!(
                "CREATE TABLE {memory}_symbols_{kind} (s_id INTEGER PRIMARY KEY, symbol_value {column});
                 CREATE UNIQUE INDEX {memory}_{kind}_values ON {memory}_symbols_{kind} (symbol_value)"
            ))?;
        }
        Ok(Self { file, memory, numbers: HashMap::default(), first })
    }

    pub(super) fn number(&mut self, constant: Symbol<'_>) -> Outcome<i64> {
        let (code, kind, value): (u8, _, &dyn rusqlite::ToSql) = match &constant {
            Symbol::Text(text) => (2, "string", text),
            Symbol::Integer(integer) => (3, "integer", integer),
            Symbol::Float(float) => (4, "float", float),
            Symbol::Identifier(_) => unreachable!("a stored constant is no identifier"),
        };
        let next = self.first + self.numbers.len() as i64;
        let number = *self.numbers.entry((code, constant.spelled())).or_insert(next);
        if number == next {
            self.file.insert(&format!("{}_symbols_type", self.memory), [&number, &code])?;
            self.file.insert(&format!("{}_symbols_{kind}", self.memory), [&number, value])?;
        }
        Ok(number)
    }
}
