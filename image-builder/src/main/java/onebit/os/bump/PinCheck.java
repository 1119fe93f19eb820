package onebit.os.bump;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.Failure;
import onebit.os.base.Finding;
import onebit.os.base.TryLater;
import onebit.os.base.Workers;
import onebit.os.bump.Check.Verdict;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.engine.Engine;
import onebit.os.engine.Registry;
import onebit.os.pins.BuildRecord;
import onebit.os.pins.Holds;
import onebit.os.pins.Lock;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.pins.RemoteRefs;
import onebit.os.pins.Sources;
import onebit.os.pins.Track;
import onebit.os.store.Store;

/**
 * Whether the source pins can be fetched and built.
 *
 * @param checked the engine that is to be built. If it uses no pins, an unreachable pin is not a failure
 */
record PinCheck(Definition definition, Lock lock, Holds holds, Registry registry, EngineKind checked) {
    List<Finding<Verdict>> of(Pins pins, Store store, boolean offline) throws IOException {
        var names = Engines.pins(definition);
        var unrecorded = pins.unrecorded(names);
        if (unrecorded.isPresent()) {
            return List.of(
                    needsPins()
                            ? new Finding<>("pins", Verdict.MISMATCH, unrecorded.orElseThrow(), Pins.HOW_TO_RECORD)
                            : new Finding<>(
                                    "pins",
                                    Verdict.NOT_CHECKED,
                                    "%s; a %s image needs none, and `lock pins` records them"
                                            .formatted(unrecorded.orElseThrow(), checked),
                                    Pins.HOW_TO_RECORD));
        }
        var findings = new ArrayList<Finding<Verdict>>();
        try (var sources = Sources.fresh(pins, store)) {
            findings.addAll(new Workers(names.size())
                    .map(
                            names,
                            name -> offline
                                    ? Finding.of(
                                            "pin " + name, Verdict.NOT_CHECKED, "not fetched, because of --offline")
                                    : fetched(name, sources)));
            boolean fetchable = findings.stream().allMatch(one -> one.verdict() == Verdict.OK);
            for (var kind : EngineKind.values()) {
                var engine = Engine.of(kind);
                var subject = "build " + kind;
                if (!engine.pins(definition).isEmpty()) {
                    findings.addAll(
                            fetchable
                                    ? buildable(subject, engine, sources)
                                    : List.of(Finding.of(subject, Verdict.NOT_CHECKED, "not until every pin is ok")));
                }
                if (engine.lacksBuildRecord(definition, pins)) {
                    findings.add(new Finding<>(
                            "downloads " + kind,
                            Verdict.NOT_CHECKED,
                            "%s has no hashes for these pins; run `lock engine` before `build --engine %s`"
                                    .formatted(BuildRecord.FILE, kind),
                            "run `1bit-os lock engine`"));
                }
            }
        }
        return findings;
    }

    private List<Finding<Verdict>> buildable(String subject, Engine engine, Sources sources) throws IOException {
        var faults = new ArrayList<Failure>();
        try {
            faults.addAll(engine.obstacles(definition, lock, sources));
            engine.architecturesFromPins(sources.pins(), registry, sources);
        } catch (Failure e) {
            faults.add(e);
        }
        return faults.isEmpty()
                ? List.of(Finding.of(subject, Verdict.OK, "nothing in the pinned source is known to stop it"))
                : faults.stream().map(one -> failed(subject, one, fault())).toList();
    }

    private Finding<Verdict> fetched(PinName name, Sources sources) throws IOException {
        var subject = "pin " + name;
        try {
            if (!needsPins()) {
                sources.probe(name);
            }
        } catch (Failure e) {
            return Finding.of(subject, Verdict.NOT_CHECKED, e);
        }
        try {
            var refs = sources.refs(name);
            if (refs.pin().track() instanceof Track.Branch branch) {
                refs.tip(branch);
            }
            var commit = commitOf(name, sources);
            if (!refs.commits().containsValue(commit)) {
                sources.of(name).require(commit);
            }
            return withTag(subject, commit, refs);
        } catch (Failure e) {
            return failed(subject, e, Verdict.MISMATCH);
        }
    }

    private Finding<Verdict> withTag(String subject, String commit, RemoteRefs refs) {
        var name = refs.pin().name();
        var change = refs.tagChange();
        if (change.isEmpty()) {
            var tag = refs.pin().tag().map(one -> ", and is still " + one).orElse("");
            return Finding.of(subject, Verdict.OK, commit + " can be fetched" + tag);
        }
        var hold = holds.pins().get(name);
        if (hold != null && hold.namesCommit()) {
            return Finding.of(
                    subject, Verdict.OK, "%s can be fetched, and is held; %s".formatted(commit, change.orElseThrow()));
        }
        return new Finding<>(
                subject,
                fault(),
                change.orElseThrow(),
                "take a release as it is now with `1bit-os bump %s --to TAG`, or hold the pinned commit in %s"
                        .formatted(name, Holds.FILE));
    }

    private static String commitOf(PinName name, Sources sources) throws IOException {
        var pins = sources.pins();
        return name == PinName.GPU_KERNELS
                ? sources.kernelsCommit(() -> sources.of(PinName.ENGINE)
                        .files(pins.commit(PinName.ENGINE), path -> path.startsWith("/config/")))
                : pins.commit(name);
    }

    private Finding<Verdict> failed(String subject, Failure failure, Verdict verdict) {
        var unreachable = needsPins() ? Verdict.UNREACHABLE : Verdict.NOT_CHECKED;
        return Finding.of(subject, failure instanceof TryLater ? unreachable : verdict, failure);
    }

    private Verdict fault() {
        return needsPins() ? Verdict.MISMATCH : Verdict.WARNING;
    }

    private boolean needsPins() {
        return !Engine.of(checked).pins(definition).isEmpty();
    }
}
