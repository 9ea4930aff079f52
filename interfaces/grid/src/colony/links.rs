//! What a villager senses, and what its commands do.

use tercel_api::{Command, Kind, Senses, Status, Symbol, Vocabulary};

use super::{Colony, ColonyControls, Order, Task};
use crate::compass::Cell;

impl Colony {
    pub(super) fn declare(&self) -> Vocabulary {
        let place = |more: &[(&'static str, Kind)]| {
            Kind::object([("x", Kind::Integer), ("y", Kind::Integer)].into_iter().chain(more.iter().cloned()))
        };
        let places = |more| Kind::Set(place(more).into());
        let (id, item, count) = (("id", Kind::Integer), ("item", Kind::Text), ("count", Kind::Integer));
        let recipe = ["name", "makes", "tool", "site"].map(|name| (name, Kind::Text)).into_iter().chain([
            count.clone(),
            ("time", Kind::Integer),
            ("uses", Kind::set([item.clone(), count.clone()])),
        ]);
        Vocabulary::new("colony")
            .sensors([
                ("clock", Kind::Integer),
                ("me", place(&[])),
                ("bag", Kind::object(self.table.items.iter().map(|item| (&**item, Kind::Integer)))),
                ("neighbour", places(&[id.clone(), ("distance", Kind::Float)])),
            ])
            .world([
                ("job", places(&[id.clone(), item.clone(), count, ("pay", Kind::Integer)])),
                ("site", places(&[id, ("kind", Kind::Text)])),
                ("recipe", Kind::set(recipe)),
            ])
            .events(["plea", "favour"].map(|name| (name, place(&[("from", Kind::Integer)]))))
            .commands([
                ("walk", place(&[])),
                ("make", Kind::object([("recipe", Kind::Text)])),
                ("eat", Kind::object([item])),
            ])
            .commands(["claim", "build"].map(|name| (name, Kind::object([("job", Kind::Integer)]))))
            .commands(["ask", "help"].map(|name| (name, Kind::object([("whom", Kind::Integer)]))))
    }

    pub(super) fn write_senses(&self, player: usize, senses: &mut Senses) {
        let villager = &self.villagers[player];
        senses.set("clock", self.clock);
        villager.cell.write(&mut senses.object("me"));
        {
            let mut bag = senses.object("bag");
            for (item, &count) in self.table.items.iter().zip(&villager.bag) {
                bag.set(item, i64::from(count));
            }
        }
        for other in self.neighbours[player].into_iter().flatten() {
            let cell = self.villagers[other as usize].cell;
            let mut neighbour = senses.member("neighbour", other.into());
            cell.write(neighbour.set("id", i64::from(other)).set("distance", villager.cell.straight_distance(cell)));
        }
    }

    /// `None` if the command lacks a parameter, or one names nothing.
    pub(super) fn obey(&self, player: usize, command: Command, controls: &mut ColonyControls) -> Option<Status> {
        let villager = &self.villagers[player];
        let number = |name| command.get(name)?.as_number().map(|number| number as i64);
        let text = |name| if let Symbol::Text(text) = command.get(name)? { Some(text) } else { None };
        let task = match command.name() {
            Symbol::Text("walk") => {
                let (goal, Cell { x, y }) =
                    (Cell::of_command(command).filter(|&it| self.land.contains(it))?, villager.cell);
                let next = Cell { x: x + (goal.x - x).signum(), y: y + (goal.y - y).signum() };
                controls.order = Some(Order::Walk(next));
                return Some(if next == goal { Status::Complete } else { Status::Pending });
            }
            Symbol::Text("claim") => {
                controls.claim = Some(number("job")?);
                return Some(Status::Complete);
            }
            Symbol::Text("ask") => {
                let whom = number("whom")?;
                let near = self.neighbours[player].into_iter().flatten().find(|&other| i64::from(other) == whom);
                controls.asks = near.map(|other| other as usize);
                return Some(if near.is_some() { Status::Complete } else { Status::Failed("far") });
            }
            Symbol::Text("make") => Task::Make(self.table.recipe(text("recipe")?)?),
            Symbol::Text("build") => Task::Build(number("job")?),
            Symbol::Text("help") => Task::Help(number("whom")?.try_into().ok()?),
            Symbol::Text("eat") => Task::Eat(self.table.item(text("item")?)?),
            _ => return None,
        };
        Some(match self.duration(player, task) {
            Ok(duration) => {
                controls.order = Some(Order::Work(task));
                if villager.progress(task) >= duration { Status::Complete } else { Status::Pending }
            }
            Err(reason) => Status::Failed(reason),
        })
    }
}
