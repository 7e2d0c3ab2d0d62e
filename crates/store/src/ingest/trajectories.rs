//! Gives the trajectories that an ingest found to their attempts, whether those were found too or are stored.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use arrow::array::Int64Array;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use testsift_grade::Outline;
use testsift_source::{AttemptFiles, Budget, FoundTrajectory, Labels, Parts, Phase, digest64};

use super::{Progress, first_of};
use crate::Store;
use crate::derivation::Derivation;
use crate::error::{Result, StoreError};
use crate::id::AttemptId;
use crate::identity::exists;
use crate::inputs::{Input, Keys, labels_key};
use crate::linking::{self, Candidate, Claim, Misfit};
use crate::manifest::{Manifest, Rows, Segment};
use crate::objects::Objects;
use crate::segment::ConcurrentCommits;
use crate::workers::Workers;

/// The stamps of the stored trajectories, which are read when the first is asked for.
pub(super) struct StoredStamps<'a> {
    pub(super) objects: Option<&'a Objects>,
    pub(super) manifest: &'a Manifest,
    pub(super) stamps: OnceLock<HashSet<i64>>,
}

impl StoredStamps<'_> {
    /// Where that cannot be told, as in the rows of an earlier release, the trajectory is just read again.
    pub(super) fn contains(&self, stamp: i64) -> bool {
        let read = || {
            let mut stamps = HashSet::default();
            for (layer, objects) in self.manifest.layers().zip(self.objects.into_iter().cycle()) {
                _ = layer.scan(objects, &["trajectory_stamp"], |batch, live| {
                    let column = batch.column::<Int64Array>("trajectory_stamp")?;
                    stamps.extend(live.iter().map(|&(at, _)| column.value(at)).filter(|&stamp| stamp != 0));
                    Ok(())
                });
            }
            stamps
        };
        self.stamps.get_or_init(read).contains(&stamp)
    }
}

/// An attempt that is to get a trajectory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    /// By the digest of its location.
    Found(i64),
    Stored(AttemptId),
}

#[derive(Clone, Copy)]
struct Link<'a> {
    trajectory: &'a FoundTrajectory,
    lies_beside: bool,
    /// For a task that is only known to have been submitted, the key of its labels. A stored attempt with those stands for it.
    submitted_as: Option<i64>,
}

#[derive(Default)]
struct State<'a> {
    /// Those that no attempt has taken yet.
    links: HashMap<Target, Link<'a>>,
    misfits: BTreeMap<Misfit, BTreeSet<String>>,
    attached: usize,
}

/// The trajectories of one ingest, each with its attempt.
#[derive(Default)]
pub(super) struct Links<'a>(Mutex<State<'a>>);

/// A stored attempt, with the path of its trajectory.
struct StoredAttempt {
    id: AttemptId,
    candidate: Candidate,
    trajectory: Option<String>,
}

impl<'a> Links<'a> {
    /// The rows of `manifest` must be up to date. `run` is the one that the user named.
    pub(super) fn new(
        objects: &Objects,
        manifest: &Manifest,
        found: &[AttemptFiles],
        trajectories: &'a [FoundTrajectory],
        run: Option<&str>,
    ) -> Result<Self> {
        let mut state = State::default();
        let mut free = Vec::new();
        for trajectory in trajectories {
            let link = Link { trajectory, lies_beside: true, submitted_as: None };
            match &trajectory.attempt {
                Some(location) => _ = state.links.insert(Target::Found(Input::location_of(location)), link),
                None => free.push(trajectory),
            }
        }
        if !free.is_empty() {
            free.sort_by_key(|trajectory| &trajectory.origin.path);
            state.link(objects, manifest, found, &free, run)?;
        }
        Ok(Self(Mutex::new(state)))
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Leaves the trajectory of this attempt to another shard.
    pub(super) fn forget(&self, found: &AttemptFiles) {
        self.state().links.remove(&Target::Found(Input::location_of(&found.location())));
    }

    /// Gives `input`, which is about to be stored, its trajectory if one was found.
    pub(super) fn attach(&self, input: &mut Input) -> Result<()> {
        let links =
            [Target::Found(input.location), Target::Stored(input.id)].map(|target| self.state().links.remove(&target));
        links
            .into_iter()
            .flatten()
            .filter(|link| self.replaces(link, input))
            .last()
            .map_or(Ok(()), |link| self.give(link, input))
    }

    /// Whether a trajectory takes the place of the one that `input` has. Only its own file, or one beside it, may change that.
    fn replaces(
        &self,
        Link { trajectory: FoundTrajectory { origin, .. }, lies_beside, .. }: &Link<'_>,
        input: &Input,
    ) -> bool {
        let Some(stored) = &input.attempt.trajectory else { return true };
        let is_there = || exists(stored.file());
        if stored.path == origin.path {
            return stored != origin;
        } else if stored.digest == origin.digest {
            return !is_there();
        } else if !lies_beside {
            self.state().misfits.entry(Misfit::SeveralTrajectories).or_default().insert(origin.path.clone());
        }
        *lies_beside
    }

    fn give(&self, Link { trajectory, .. }: Link<'_>, input: &mut Input) -> Result<()> {
        let (kept, patch) = trajectory.read().map_err(StoreError::internal)?;
        *input.attempt.parts.entry(Parts::TRAJECTORY) = kept;
        input.attempt.trajectory = Some(trajectory.origin.clone());
        if let Some(patch) = patch.filter(|_| input.attempt.parts.get(Parts::PATCH).is_none()) {
            *input.attempt.parts.entry(Parts::PATCH) = patch;
            input.patch_is_given = true;
            input.digest_parts();
        }
        self.state().attached += 1;
        Ok(())
    }

    /// Writes again, with its trajectory, each attempt that this ingest did not have to read.
    pub(super) fn attach_to_stored(&self, store: &Store, budget: &Budget, progress: &Progress) -> Result<()> {
        let links = std::mem::take(&mut self.state().links);
        if links.is_empty() {
            return Ok(());
        }
        let submitted: HashMap<_, _> = links.values().filter_map(|link| Some((link.submitted_as?, link))).collect();
        let link_of = |keys: Keys| {
            let own = links.get(&Target::Found(keys.location)).or(links.get(&Target::Stored(keys.id)));
            own.or_else(|| submitted.get(&keys.labels[0]).copied())
        };
        let manifest = store.manifest()?;
        let mut due = Vec::<(&Segment, Rows)>::new();
        let mut instances = HashSet::default();
        for segment in &manifest.segments {
            let mut rows = Rows::new();
            let visit = |row: u32, input: Input| {
                if link_of(Keys::of(&input)).is_some_and(|link| self.replaces(link, &input)) {
                    rows.insert(row..row + 1);
                    instances.extend(input.attempt.labels.instance_id);
                }
            };
            segment.look_up(&store.objects, |_, keys| link_of(keys).is_some(), visit)?;
            due.extend((!rows.is_empty()).then_some((segment, rows)));
        }
        let derivation = Derivation::new(&store.objects, &manifest, |instance| instances.contains(instance))?;
        progress.expect(due.iter().map(|(_, rows)| crate::manifest::count(rows)).sum());
        let workers =
            Workers { store, derivation: &derivation, progress, concurrent: ConcurrentCommits::since(&manifest) };
        workers.run(&due, usize::MAX, |(segment, rows), sink| {
            segment.for_each_input(&store.objects, rows, budget, |row, mut input| {
                link_of(Keys::of(&input)).map_or(Ok(()), |&link| self.give(link, &mut input))?;
                progress.changed().push(input.id);
                sink.add_moved(segment.id, &[row], &[input])
            })
        })
    }

    /// How many attempts got a trajectory, and a warning for each reason that others were left out.
    pub(super) fn finish(self) -> (usize, Vec<String>) {
        let State { misfits, attached, .. } = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let warning = |(misfit, paths): (&Misfit, _)| {
            Some(format!("the trajectory {} is left out: {}", first_of(paths)?, misfit.reason()))
        };
        (attached, misfits.iter().filter_map(warning).collect())
    }
}

impl<'a> State<'a> {
    fn link(
        &mut self,
        objects: &Objects,
        manifest: &Manifest,
        found: &[AttemptFiles],
        trajectories: &[&'a FoundTrajectory],
        run: Option<&str>,
    ) -> Result<()> {
        let folder_of = |path: &'a str, id: &str| testsift_source::folders_of_trajectory(Path::new(path), id).1;
        let folders: HashSet<_> =
            trajectories.iter().flat_map(|it| it.instances.iter().map(|id| folder_of(&it.origin.path, id))).collect();
        let settled = stored_attempts(objects, manifest, |instance_id, trajectory| {
            let folder = |path| testsift_source::folders_of_trajectory(Path::new(path), instance_id).1;
            trajectory.is_some_and(|path| folders.contains(folder(path)))
        })?;
        let settled: Vec<_> = settled.iter().filter_map(StoredAttempt::claim).collect();
        let named = trajectories.iter().flat_map(|trajectory| &trajectory.instances).map(String::as_str);
        let instances: HashSet<_> = named.chain(settled.iter().map(|claim| claim.instance_id)).collect();

        let is_wanted = |labels: &Labels| {
            let is_agents =
                matches!(labels.phase, None | Some(Phase::Candidate)) && labels.model.as_deref() != Some("gold");
            is_agents
                && labels.instance_id.as_deref().is_some_and(|id| instances.contains(id))
                && run.is_none_or(|run| *labels.run == *run)
        };
        let found: Vec<_> = found.iter().filter(|found| is_wanted(&found.labels)).collect();
        let mut candidates: Vec<_> = found.par_iter().map(|found| candidate(found)).collect();
        let mut targets: Vec<_> =
            found.iter().map(|found| Target::Found(Input::location_of(&found.location()))).collect();
        // A stored attempt with the labels or the path of a found one is that one.
        let labels: HashSet<_> = found.iter().map(|found| labels_key(&found.labels)).collect();
        let paths: HashSet<_> = found.iter().map(|found| (found.path(), &found.labels.instance_id)).collect();
        for StoredAttempt { id, candidate, .. } in stored_attempts(objects, manifest, |id, _| instances.contains(id))? {
            let place = (candidate.path.display().to_string(), &candidate.labels.instance_id);
            if is_wanted(&candidate.labels)
                && !labels.contains(&labels_key(&candidate.labels))
                && !paths.contains(&place)
            {
                targets.push(Target::Stored(id));
                candidates.push(candidate);
            }
        }

        let tried: HashSet<_> =
            candidates.iter().filter_map(|candidate| candidate.labels.instance_id.as_deref()).collect();
        let claim = |trajectory: &&'a FoundTrajectory| Claim {
            path: Path::new(&trajectory.origin.path),
            instance_id: trajectory.instances.iter().find(|id| tried.contains(id.as_str())).map_or("", String::as_str),
            model: trajectory.model.as_deref(),
            outline: trajectory.outline.as_ref(),
            digest: trajectory.origin.digest,
        };
        let claims: Vec<_> = trajectories.iter().map(claim).collect();
        for (&trajectory, link) in trajectories.iter().zip(linking::link(&claims, &settled, &candidates, run.is_some()))
        {
            match link {
                Ok((places, evidence)) => self.links.extend(places.into_iter().map(|place| {
                    let submitted = found.get(place).filter(|found| found.is_only_submitted());
                    let submitted_as = submitted.map(|found| labels_key(&found.labels));
                    (targets[place], Link { trajectory, lies_beside: evidence.lies_beside(), submitted_as })
                })),
                Err(misfit) => _ = self.misfits.entry(misfit).or_default().insert(trajectory.origin.path.clone()),
            }
        }
        Ok(())
    }
}

fn candidate(found: &AttemptFiles) -> Candidate {
    let identity = digest64([&labels_key(&found.labels).to_le_bytes(), found.name().as_bytes()]);
    Candidate { labels: found.labels.clone(), path: found.location(), outline: found.outline(), identity }
}

impl StoredAttempt {
    /// Its trajectory is taken to have its patch.
    fn claim(&self) -> Option<Claim<'_>> {
        let Candidate { labels, outline, .. } = &self.candidate;
        let (path, instance_id) = self.trajectory.as_deref().zip(labels.instance_id.as_deref())?;
        Some(Claim { path: Path::new(path), instance_id, model: None, outline: outline.as_ref(), digest: 0 })
    }
}

/// The stored attempts that are `wanted`, by their instance and the path of their trajectory.
fn stored_attempts(
    objects: &Objects,
    manifest: &Manifest,
    wanted: impl Fn(&str, Option<&str>) -> bool,
) -> Result<Vec<StoredAttempt>> {
    const COLUMNS: [&str; 8] =
        ["attempt_id", "path", "run", "model", "instance_id", "phase", "patch_outline", "trajectory"];
    let mut attempts = Vec::new();
    for layer in manifest.layers() {
        layer.scan(objects, &COLUMNS, |batch, live| {
            let [id, path, run, model, instance_id, phase, outline, trajectory] = COLUMNS.map(|name| batch.text(name));
            let [id, path, run, model, instance_id, phase, outline, trajectory] =
                [id?, path?, run?, model?, instance_id?, phase?, outline?, trajectory?];
            for &(at, _) in live.iter().filter(|&&(at, _)| instance_id(at).is_some_and(|id| wanted(id, trajectory(at))))
            {
                let id = id(at).unwrap_or_default();
                let labels = Labels {
                    run: run(at).unwrap_or_default().into(),
                    model: model(at).map(Into::into),
                    instance_id: instance_id(at).map(Into::into),
                    phase: phase(at).and_then(|phase| phase.parse().ok()),
                };
                let path = path(at).unwrap_or_default().into();
                attempts.push(StoredAttempt {
                    id: id.parse().map_err(StoreError::internal)?,
                    candidate: Candidate {
                        labels,
                        path,
                        outline: outline(at).map(Outline::parse),
                        identity: digest64([id.as_bytes()]),
                    },
                    trajectory: trajectory(at).map(str::to_owned),
                });
            }
            Ok(())
        })?;
    }
    Ok(attempts)
}
