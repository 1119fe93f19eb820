package onebit.os.bump;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Cause;
import onebit.os.base.Failed;
import onebit.os.base.Finding;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import onebit.os.debian.Mirror;
import onebit.os.debian.Tools;
import onebit.os.definition.EngineKind;
import onebit.os.engine.Architectures;
import onebit.os.engine.Engine;
import onebit.os.engine.Registry;
import onebit.os.image.BasePackageSet;
import onebit.os.image.Project;
import onebit.os.pins.Holds;
import onebit.os.pins.Pins;
import onebit.os.store.Store;

/** Whether the pins, the holds, the lock and the registry agree, and the pins can be fetched. It changes nothing. */
public record Check(List<Finding<Check.Verdict>> findings) {
    public enum Verdict {
        OK,
        MISMATCH,
        /** The check was skipped or could not be made, which is not a failure. */
        NOT_CHECKED,
        /** The problem would stop another engine's build, but not that of the engine being checked. */
        WARNING,
        UNREACHABLE
    }

    public static Check of(Project project, EngineKind kind, Store store, boolean offline) throws IOException {
        var definition = project.definition();
        var pins = Pins.read(definition);
        var holds = Holds.read(definition);
        var registry = Registry.read(Registry.fileOf(definition));
        var findings = new ArrayList<Finding<Verdict>>();

        var request = BasePackageSet.SET.request(definition);
        var stale = request.sets().keySet().stream()
                // Skip these sets: a new release of 1bit OS may change them, and no user command needs them.
                .filter(set ->
                        !List.of(Tools.PEER.setName(), Tools.CHECKS.setName()).contains(set))
                .flatMap(set -> project.changesSinceLock(set).stream())
                .distinct()
                .toList();
        findings.addAll(judged("lock", stale, "fits the definition", "run `1bit-os lock`"));
        try {
            project.packages(store, new Mirror(Optional.empty(), URI.create(""), true))
                    .requireLocalFilesUnchanged(project.lock().packages());
        } catch (BadInput e) {
            findings.add(Finding.of("lock", Verdict.MISMATCH, e));
        }
        findings.addAll(judged(
                "holds",
                Stream.concat(holds.brokenBy(pins).stream(), holds.brokenBy(project.lock()).stream())
                        .toList(),
                kept(holds),
                "put the held value back, or change the hold"));
        for (var each : EngineKind.values()) {
            findings.add(registry(registry, each, project, pins));
        }
        findings.addAll(new PinCheck(definition, project.lock(), holds, registry, kind).of(pins, store, offline));
        return new Check(findings);
    }

    /** Throws the failure that the command should exit with, if any finding is a mismatch or unreachable. */
    public void requirePassed() {
        var mismatches = details(Verdict.MISMATCH);
        if (!mismatches.isEmpty()) {
            throw new Failed(
                            "found " + Text.count(mismatches.size(), "fault") + ":" + Text.quote(mismatches),
                            findings.stream()
                                    .filter(one -> one.verdict() == Verdict.MISMATCH)
                                    .map(Finding::fix)
                                    .distinct()
                                    .collect(joining("; ")))
                    .causedBy(Cause.PIN_MISMATCH);
        }
        if (!details(Verdict.UNREACHABLE).isEmpty()) {
            throw new TryLater(
                            "some pins could not be checked:" + Text.quote(details(Verdict.UNREACHABLE)),
                            "check the network, or check the rest with --offline")
                    .causedBy(Cause.NETWORK);
        }
    }

    private List<String> details(Verdict verdict) {
        return findings.stream()
                .filter(one -> one.verdict() == verdict)
                .map(Finding::detail)
                .toList();
    }

    private static List<Finding<Verdict>> judged(String subject, List<String> faults, String good, String fix) {
        return faults.isEmpty()
                ? List.of(Finding.of(subject, Verdict.OK, good))
                : faults.stream()
                        .map(fault -> new Finding<>(subject, Verdict.MISMATCH, fault, fix))
                        .toList();
    }

    private static String kept(Holds holds) {
        var kept = Stream.of(holds.pins(), holds.packages())
                .flatMap(kind -> kind.entrySet().stream())
                .map(hold -> "%s at %s (%s)"
                        .formatted(
                                hold.getKey(),
                                hold.getValue().at(),
                                hold.getValue().reason()))
                .toList();
        return kept.isEmpty() ? "none" : "kept: " + String.join("; ", kept);
    }

    private static Finding<Verdict> registry(Registry registry, EngineKind kind, Project project, Pins pins) {
        var subject = "registry " + kind;
        var engine = Engine.of(kind);
        boolean fromPins = !engine.pins(project.definition()).isEmpty();
        var fix = "run `1bit-os lock %s`".formatted(fromPins ? "pins" : "debian");
        var recorded = registry.part(kind).map(Architectures::source);
        var version = engine.llamaCppVersion(project.lock(), pins);
        if (version.isEmpty() || (recorded.isEmpty() && fromPins)) {
            return new Finding<>(subject, Verdict.NOT_CHECKED, "not made yet; `lock pins` or a bump makes it", fix);
        }
        var pinned = version.orElseThrow();
        if (recorded.equals(Optional.of(pinned))) {
            return Finding.of(subject, Verdict.OK, "made from llama.cpp " + pinned);
        }
        var detail = "the %s registry is from llama.cpp %s, but the pin is %s"
                .formatted(kind, recorded.orElse("(none)"), pinned);
        return new Finding<>(subject, Verdict.MISMATCH, detail, fix);
    }
}
