//! The knowledge bases that are compiled into the library.

/// A knowledge base that needs no file.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Builtin {
    /// The name that loads it.
    pub name: &'static str,
    /// What it does.
    pub description: &'static str,
    /// The file that it comes from, whose ending tells its notation.
    pub file: &'static str,
    /// Its source.
    pub text: &'static str,
}

macro_rules! builtin {
    ($name:literal, $ending:literal, $description:literal) => {
        Builtin {
            name: $name,
            description: $description,
            file: concat!($name, $ending),
            text: include_str!(concat!("../bases/", $name, $ending)),
        }
    };
}

/// Every built-in knowledge base.
pub fn builtins() -> &'static [Builtin] {
    &[
        builtin!("grazer", ".soar", "An eater that takes the best food beside it, and otherwise roams"),
        builtin!("forager", ".soar", "An eater that looks two cells ahead and jumps walls when it pays"),
        builtin!("planner", ".soar", "An eater that tries its moves in imagination, and learns"),
        builtin!("planner-forgetful", ".soar", "The planner without chunking"),
        builtin!("look-ahead", ".soar", "Rules for any task that resolve a tie by trying each operator in imagination"),
        builtin!("hunter", ".soar", "A tank that patrols, chases sounds, attacks and recharges, through substates"),
        builtin!("sentry", ".soar", "A tank that stands its ground, turns to noises and fires"),
        builtin!("tank", ".ron", "A tank that ambushes, dodges and shields, written as operators"),
        builtin!("shooter", ".ron", "A player of any shooter, who attacks, retreats, explores and collects"),
        builtin!("shooter-flight", ".ron", "The shooter, tailored to six degrees of freedom and secondary weapons"),
        builtin!("shooter-doom", ".ron", "The shooter, tailored to Doom"),
        builtin!("shooter-doom-defend", ".ron", "The Doom shooter who stands in a circle and makes each bullet count"),
        builtin!("shooter-doom-corridor", ".ron", "The Doom shooter who fights down a corridor, two gunmen at a time"),
        builtin!("shooter-quake2", ".ron", "The shooter, tailored to Quake II"),
        builtin!("shooter-openarena", ".ron", "The shooter, tailored to OpenArena"),
        builtin!("shooter-soldier", ".ron", "The shooter that obeys an officer"),
        builtin!("orders", ".ron", "Obedience to an officer, to import beside the shooter"),
        builtin!("berserker", ".ron", "A shooter that charges, fights at arm's length and never retreats"),
        builtin!("marksman", ".ron", "A shooter that keeps its distance, snipes and pops out from cover"),
        builtin!("camper", ".ron", "A shooter that hides in the dark and waits"),
        builtin!("shooter-reflex", ".ron", "The shooter with no memory, for comparison"),
        builtin!("shooter-script", ".ron", "The shooter that finishes a tactic before it looks again, for comparison"),
        builtin!("shooter-nimble", ".ron", "The shooter whose dodge is a reflex circuit"),
        builtin!("shooter-learner", ".ron", "The shooter who learns which tactic pays"),
        builtin!("keeper", ".ron", "A swarm's keeper, who leaves it alone"),
        builtin!("pacer", ".ron", "A hexapod's keeper, who makes it amble, run and veer"),
        builtin!("specops", ".ron", "SpecOps II's TeammateRifleman, as directives"),
        builtin!("specops-sniper", ".ron", "A rifleman who lies down to shoot"),
        builtin!("specops-commander", ".ron", "A commander who sends his squad after what he sees"),
        builtin!("specops-enemy", ".ron", "A guard who goes to look at what he hears"),
        builtin!("specops-veteran", ".ron", "A rifleman whose communal brain learns how to meet an enemy"),
        builtin!("specops-gunner", ".ron", "An enemy who stands and fires a machine gun"),
        builtin!("specops-rocketeer", ".ron", "An enemy who circles and fires rockets"),
        builtin!("specops-library", ".ron", "The goal types, responses and orders that those personalities import"),
        builtin!("town", ".ron", "A townsman with Insomnia's cards, scripts and daily schedule"),
        builtin!("town-coward", ".ron", "A townsman who fights only among friends"),
        builtin!("town-hero", ".ron", "A player's character, for whom an order is one more want"),
        builtin!("town-bandit", ".ron", "An enemy of the town, who lies low until he is sent"),
        builtin!("patrol", ".ron", "A soldier who walks his beat, calls for help and attacks"),
        builtin!("marauder-leader", ".ron", "A marauder who sends his helper ahead"),
        builtin!("marauder-helper", ".ron", "A marauder who gives up when his leader falls"),
        builtin!("guard", ".ron", "A guard who stands his post, engages intruders or rings the alarm, by dual utility"),
        builtin!("sniper", ".ron", "A sniper who picks a target, waits between shots and flees, by dual utility"),
        builtin!(
            "stealth-guard",
            ".ron",
            "A guard who patrols, grows suspicious, searches, rings the alarm and attacks"
        ),
        builtin!("villager", ".ron", "A villager who takes jobs, plans from recipes, and helps those whom it likes"),
        builtin!("taxi", ".ron", "A driver for Gymnasium's Taxi, who finds the nearest street that no wall closes"),
    ]
}
