//! Which attempt a trajectory belongs to.
//!
//! It must be at the same task, and something must tie the two: they lie together, they have the same patch, or the
//! trajectory's folder is named for the attempt's run or holds that run's other trajectories. Agents often write the same
//! patch, so a run is ruled out for a whole folder of trajectories when most of their patches are not its own.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use testsift_grade::{Likeness, Outline};
use testsift_source::{Labels, folders_of_trajectory};

/// An attempt that a trajectory may belong to.
#[derive(Debug)]
pub(crate) struct Candidate {
    pub(crate) labels: Labels,
    pub(crate) path: PathBuf,
    pub(crate) outline: Option<Outline>,
    /// Equal for two that are copies of one attempt.
    pub(crate) identity: i64,
}

/// What is known of a trajectory at one task.
#[derive(Debug)]
pub(crate) struct Claim<'a> {
    pub(crate) path: &'a Path,
    pub(crate) instance_id: &'a str,
    pub(crate) model: Option<&'a str>,
    pub(crate) outline: Option<&'a Outline>,
    /// Equal for two that are copies of one trajectory.
    pub(crate) digest: i64,
}

/// Why a trajectory was given to no attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Misfit {
    NoAttempt,
    OtherPatch,
    NothingTies,
    SeveralAttempts,
    SeveralTrajectories,
}

/// What ties a trajectory to an attempt, the strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Evidence {
    in_task_folder: bool,
    in_run_folder: bool,
    patch: Likeness,
    /// Some of the folder's trajectories have the patches of this run, and none has another.
    run_has_no_other_patch: bool,
    is_named_for_run: bool,
    has_same_model: bool,
    /// How many folders their paths have in common.
    shared_folders: usize,
}

impl Evidence {
    pub(crate) fn lies_beside(self) -> bool {
        self.in_task_folder || self.in_run_folder
    }
}

/// The attempts that a trajectory belongs to, which are copies of one, by their places among the candidates.
pub(crate) type Link = Result<(Vec<usize>, Evidence), Misfit>;

/// How many of a folder's trajectories have the patches of one run and model, and how many have others.
#[derive(Default, Clone, Copy)]
struct Agreement {
    same: usize,
    different: usize,
}

struct Linker<'a> {
    candidates: &'a [Candidate],
    by_instance: HashMap<&'a str, Vec<usize>>,
    agreements: HashMap<(&'a Path, &'a str, Option<&'a str>), Agreement>,
    is_run_given: bool,
}

/// The link of each of `claims`. Those that are `settled` were linked before, and only tell of their folders.
///
/// With `is_run_given`, the user has said that all of the candidates are of the trajectories' run.
pub(crate) fn link(
    claims: &[Claim<'_>],
    settled: &[Claim<'_>],
    candidates: &[Candidate],
    is_run_given: bool,
) -> Vec<Link> {
    let mut linker =
        Linker { candidates, by_instance: HashMap::default(), agreements: HashMap::default(), is_run_given };
    for (place, candidate) in candidates.iter().enumerate() {
        linker.by_instance.entry(candidate.labels.instance_id.as_deref().unwrap_or_default()).or_default().push(place);
    }
    claims.iter().chain(settled).for_each(|claim| linker.count(claim));
    let mut links: Vec<_> = claims.iter().map(|claim| linker.best(claim)).collect();

    let mut rivals = HashMap::<_, Vec<_>>::default();
    for (claim, (places, evidence)) in links.iter().enumerate().filter_map(|(at, link)| Some((at, link.as_ref().ok()?)))
    {
        rivals.entry(places[0]).or_default().push((*evidence, claim));
    }
    for mut rivals in rivals.into_values().filter(|rivals| rivals.len() > 1) {
        rivals.sort_unstable_by(|a, b| b.cmp(a));
        let (strongest, first) = rivals[0];
        let is_copy = |claim: usize| claims[claim].digest == claims[first].digest;
        let is_tied = rivals.iter().any(|&(evidence, claim)| evidence == strongest && !is_copy(claim));
        for &(_, claim) in rivals.iter().filter(|&&(_, claim)| is_tied || !is_copy(claim)) {
            links[claim] = Err(Misfit::SeveralTrajectories);
        }
    }
    links
}

impl<'a> Linker<'a> {
    fn at(&self, instance_id: &str) -> impl Iterator<Item = (usize, &'a Candidate)> {
        self.by_instance.get(instance_id).into_iter().flatten().map(|&place| (place, &self.candidates[place]))
    }

    fn count(&mut self, claim: &Claim<'a>) {
        let (_, folder) = folders_of_trajectory(claim.path, claim.instance_id);
        // A run may have several tries at a task, of which only one is this trajectory's.
        let mut closest = HashMap::default();
        for (_, Candidate { labels, outline, .. }) in self.at(claim.instance_id) {
            let likeness = likeness(claim.outline, outline.as_ref());
            let known = closest.entry((folder, &*labels.run, labels.model.as_deref())).or_insert(likeness);
            *known = likeness.max(*known);
        }
        for (run, likeness) in closest {
            let agreement = self.agreements.entry(run).or_default();
            agreement.same += usize::from(likeness >= Likeness::Part);
            agreement.different += usize::from(likeness == Likeness::Different);
        }
    }

    fn best(&self, claim: &Claim<'a>) -> Link {
        let folders = folders_of_trajectory(claim.path, claim.instance_id);
        let mut misfit = Misfit::NoAttempt;
        let mut fitting = Vec::new();
        for (place, candidate) in self.at(claim.instance_id) {
            match self.evidence(claim, folders, candidate) {
                Ok(evidence) => fitting.push((evidence, place)),
                Err(why) => misfit = misfit.max(why),
            }
        }
        let &(strongest, first) = fitting.iter().max().ok_or(misfit)?;
        let places: Vec<_> =
            fitting.iter().filter(|(evidence, _)| *evidence == strongest).map(|&(_, place)| place).collect();
        let are_copies = places.iter().all(|&place| self.candidates[place].identity == self.candidates[first].identity);
        if are_copies { Ok((places, strongest)) } else { Err(Misfit::SeveralAttempts) }
    }

    fn evidence(
        &self,
        claim: &Claim<'a>,
        (task_folder, run_folder): (Option<&Path>, &'a Path),
        Candidate { labels, path, outline, .. }: &'a Candidate,
    ) -> Result<Evidence, Misfit> {
        let agreement =
            self.agreements.get(&(run_folder, &*labels.run, labels.model.as_deref())).copied().unwrap_or_default();
        let evidence = Evidence {
            in_task_folder: task_folder.is_some_and(|folder| path.starts_with(folder)),
            in_run_folder: path.starts_with(run_folder),
            patch: likeness(claim.outline, outline.as_ref()),
            run_has_no_other_patch: agreement.same > 0 && agreement.different == 0,
            is_named_for_run: run_folder.file_name().is_some_and(|name| name == &*labels.run),
            has_same_model: claim
                .model
                .zip(labels.model.as_deref())
                .is_some_and(|(its, other)| is_same_model(its, other)),
            shared_folders: path.components().zip(run_folder.components()).take_while(|(a, b)| a == b).count(),
        };
        let is_of_run = self.is_run_given || evidence.in_run_folder || evidence.is_named_for_run;
        match evidence.patch {
            _ if evidence.in_task_folder => Ok(evidence),
            Likeness::Different => Err(Misfit::OtherPatch),
            _ if is_of_run => Ok(evidence),
            _ if agreement.different > agreement.same => Err(Misfit::OtherPatch),
            _ if agreement.same > 0 => Ok(evidence),
            // Any agent may give up without a patch.
            Likeness::BothEmpty if evidence.has_same_model => Ok(evidence),
            _ => Err(Misfit::NothingTies),
        }
    }
}

fn likeness(made: Option<&Outline>, tested: Option<&Outline>) -> Likeness {
    made.zip(tested).map_or(Likeness::Unknown, |(made, tested)| made.likeness(tested))
}

/// `acme/coder-1` is `acme__coder-1` in a path, and may have its provider before it.
fn is_same_model(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| name.replace('/', "__").to_lowercase());
    a.rsplit("__").next() == b.rsplit("__").next()
}

impl Misfit {
    /// What is wrong, and the way out.
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::NoAttempt => "no attempt is at its task; ingest it together with its run's logs, or after them",
            Self::OtherPatch => {
                "the attempts at its task have other patches or are another agent's; ingest its own run's logs too"
            }
            Self::NothingTies => {
                "no patch or folder ties it to an attempt at its task; ingest the trajectories alone, with --run and their run's name"
            }
            Self::SeveralAttempts => {
                "it fits several attempts; ingest the trajectories alone, with --run and their run's name"
            }
            Self::SeveralTrajectories => {
                "another trajectory fits its attempt as well or better; ingest only the one that was tested"
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use testsift_grade::Patch;

    use super::*;

    fn outline(line: &str) -> Option<Outline> {
        (line != "?").then(|| Outline::of(&Patch::parse(&format!("--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n{line}\n"))))
    }

    /// The run that each trajectory goes to. An attempt is `run/task` and a trajectory `folder/task`, each with its patch.
    fn runs(attempts: &[(&str, &str)], trajectories: &[(&str, &str)]) -> Vec<Result<String, Misfit>> {
        let candidate = |(&(path, patch), identity): (&(&str, &str), i64)| {
            let (run, task) = path.split_once('/').unwrap();
            let labels = Labels { run: run.into(), instance_id: Some(task.into()), ..Labels::default() };
            Candidate {
                labels,
                path: format!("/logs/{path}/test_output.txt").into(),
                outline: outline(patch),
                identity,
            }
        };
        let candidates: Vec<_> = attempts.iter().zip(0..).map(candidate).collect();
        let files: Vec<_> =
            trajectories.iter().map(|(path, patch)| (PathBuf::from(format!("/{path}.traj")), outline(patch))).collect();
        let claims = files.iter().zip(0..).map(|((path, outline), digest)| {
            let instance_id = path.file_stem().unwrap().to_str().unwrap();
            Claim { path, instance_id, model: None, outline: outline.as_ref(), digest }
        });
        let links = link(&claims.collect::<Vec<_>>(), &[], &candidates, false);
        links.into_iter().map(|link| link.map(|(places, _)| candidates[places[0]].labels.run.to_string())).collect()
    }

    fn ok(run: &str) -> Result<String, Misfit> {
        Ok(run.to_owned())
    }

    #[test]
    fn of_two_runs_with_one_patch_the_folders_other_trajectories_tell_which() {
        let attempts = [("a/t1", "+x"), ("a/t2", "+y"), ("a/t3", "+z"), ("b/t1", "+x"), ("b/t2", "+w"), ("b/t3", "+v")];
        assert_eq!(
            runs(&attempts, &[("out/t1", "+ x"), ("out/t2", "+y"), ("out/t3", "?")]),
            [ok("a"), ok("a"), ok("a")]
        );
        assert_eq!(runs(&attempts, &[("out/t1", "+x")]), [Err(Misfit::SeveralAttempts)]);
    }

    #[test]
    fn another_agents_run_gets_no_trajectory_for_a_patch_that_happens_to_be_the_same() {
        let links = runs(
            &[("b/t1", "+x"), ("b/t2", "+w"), ("b/t3", "+v")],
            &[("out/t1", "+x"), ("out/t2", "+y"), ("out/t3", "+z")],
        );
        assert_eq!(links, vec![Err(Misfit::OtherPatch); 3]);
    }

    #[test]
    fn without_a_patch_only_a_folder_ties_them() {
        let attempts = [("a/t1", "+x"), ("b/t1", "+y")];
        assert_eq!(
            runs(&attempts[..1], &[("out/t1", "?"), ("out/t9", "?")]),
            [Err(Misfit::NothingTies), Err(Misfit::NoAttempt)]
        );
        assert_eq!(runs(&attempts, &[("logs/a/trajs/t1", "?"), ("out/b/t1", "?")]), [ok("a"), ok("b")]);
    }

    #[test]
    fn two_trajectories_that_fit_one_attempt_alike_are_both_left_out() {
        assert_eq!(
            runs(&[("a/t1", "+x")], &[("one/t1", "+x"), ("two/t1", "+x")]),
            vec![Err(Misfit::SeveralTrajectories); 2]
        );
    }
}
