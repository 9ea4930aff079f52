//! The table of recipes, with its items and kinds of site numbered.

use serde::{Deserialize, Serialize};

/// The most recipes in a table.
const MOST_RECIPES: usize = 100;

/// A way to make an item. Villagers read the table of them as it stands here.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// What the command `make` calls it.
    pub name: String,
    /// The item that comes of it.
    pub makes: String,
    /// How many do.
    #[serde(default = "one")]
    pub count: u32,
    /// What is used up.
    #[serde(default)]
    pub uses: Vec<Ingredient>,
    /// An item that is needed and is not used up, though it may break.
    #[serde(default)]
    pub tool: Option<String>,
    /// The kind of site where it is made.
    pub site: String,
    /// How many ticks it takes.
    pub time: u32,
}

/// So many of an item.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Ingredient {
    /// Which.
    pub item: String,
    /// How many.
    #[serde(default = "one")]
    pub count: u32,
}

fn one() -> u32 {
    1
}

/// What is wrong with a colony's settings.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ColonyError {
    /// The setting at fault.
    pub field: &'static str,
    message: String,
}

impl ColonyError {
    pub(super) fn new(field: &'static str, message: String) -> Self {
        Self { field, message }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    pub(super) recipes: Vec<Recipe>,
    /// All that the recipes make.
    pub(super) items: Vec<String>,
    pub(super) site_kinds: Vec<String>,
}

fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut distinct: Vec<String> = Vec::new();
    for name in names {
        distinct.extend((!distinct.contains(name)).then(|| name.clone()));
    }
    distinct
}

impl Table {
    pub(super) fn new(recipes: &[Recipe]) -> Result<Self, ColonyError> {
        let fault = |message| Err(ColonyError::new("recipes", message));
        if !(1..=MOST_RECIPES).contains(&recipes.len()) {
            return fault(format!("a colony has 1 to {MOST_RECIPES} recipes"));
        }
        let (items, site_kinds) =
            (distinct(recipes.iter().map(|it| &it.makes)), distinct(recipes.iter().map(|it| &it.site)));
        let table = Self { recipes: recipes.into(), items, site_kinds };
        for (place, Recipe { name, uses, tool, .. }) in recipes.iter().enumerate() {
            if table.recipe(name) != Some(place) {
                return fault(format!("two recipes are named `{name}`"));
            } else if distinct(uses.iter().map(|it| &it.item)).len() < uses.len() {
                return fault(format!("`{name}` lists an item twice"));
            }
            for item in uses.iter().map(|it| &it.item).chain(tool) {
                table.check_is_made("recipes", item)?;
            }
        }
        Ok(table)
    }

    pub(super) fn check_is_made(&self, field: &'static str, item: &str) -> Result<(), ColonyError> {
        self.item(item).map(drop).ok_or_else(|| ColonyError::new(field, format!("no recipe makes `{item}`")))
    }

    pub(super) fn recipe(&self, name: &str) -> Option<usize> {
        self.recipes.iter().position(|recipe| recipe.name == name)
    }

    pub(super) fn item(&self, name: &str) -> Option<usize> {
        self.items.iter().position(|item| item == name)
    }
}
