package onebit.os.bump;

import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Cause;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.debian.AptTools;
import onebit.os.debian.Mirror;
import onebit.os.debian.Resolver;
import onebit.os.definition.Definition;
import onebit.os.engine.BuildContext;
import onebit.os.engine.Registry;
import onebit.os.image.BasePackageSet;
import onebit.os.image.Project;
import onebit.os.pins.AptRequest;
import onebit.os.pins.Holds;
import onebit.os.pins.Lock;
import onebit.os.pins.LockFile;
import onebit.os.sandbox.UserNamespaces;
import onebit.os.store.Store;

/** Makes a new lock for a definition, keeping each held package at its version in the current lock. */
public record Locker(Store store, Mirror mirror, Optional<Path> keyring, Optional<LocalDate> asOf) {
    private static final Pattern KERNEL_PACKAGE = Pattern.compile("linux-(?:base|binary|modules)-(\\d.*)");

    /** A new lock, with the registry that fits it. Nothing is written yet. */
    public record Result(Lock lock, Registry registry, List<BumpReport.Held> held) {}

    public Result lock(Definition definition) throws IOException {
        var result = resolve(definition, BasePackageSet.SET.request(definition));
        var context = new BuildContext(
                definition, store, new Project(definition, result.lock()).packages(store, mirror), mirror.offline());
        var registry = Engines.updated(result.registry(), engine -> engine.architecturesFromLock(context));
        return new Result(result.lock(), registry, result.held());
    }

    /** Resolves a new lock, and returns it with the existing registry unchanged. */
    Result resolve(Definition definition, AptRequest request) throws IOException {
        var holds = Holds.read(definition);
        var registry = Registry.read(Registry.fileOf(definition));
        var kept = holds.packages().isEmpty() ? List.<Resolver.Kept>of() : kept(definition, holds);
        // apt comes from the built-in lock, so that a lock that is missing or damaged can be replaced.
        UserNamespaces.tryOne();
        var apt = new AptTools(store, mirror, keyring)
                .from(
                        Project.read(Project.builtInFile()).lock(),
                        definition.image().suite(),
                        asOf);
        Progress.step("Resolving against " + definition.image().suite());
        var resolution = new Resolver(store, mirror, apt, keyring)
                .resolve(request, asOf, definition.image().packages(), definition.folder(), kept);
        var broken = holds.brokenBy(resolution.lock());
        if (!broken.isEmpty()) {
            throw new BadInput(
                            "the new lock would violate a hold:" + Text.quote(broken),
                            "hold a package at the version that the present lock has, or take the hold out")
                    .causedBy(Cause.PIN_MISMATCH);
        }
        var held = holds.packages().entrySet().stream()
                .map(hold -> new BumpReport.Held(
                        hold.getKey(),
                        hold.getValue().at(),
                        resolution.passedOver().getOrDefault(hold.getKey(), ""),
                        hold.getValue().reason()))
                .toList();
        return new Result(resolution.lock(), registry, held);
    }

    private List<Resolver.Kept> kept(Definition definition, Holds holds) throws IOException {
        var present = LockFile.read(definition.lock());
        var packages = new Project(definition, present).packages(store, mirror);
        var kept = new ArrayList<Resolver.Kept>();
        for (var locked : present.packages()) {
            boolean held = holds.packages().entrySet().stream()
                    .anyMatch(hold -> family(hold.getKey()).equals(family(locked.name()))
                            && hold.getValue().at().equals(locked.version()));
            if (held && !locked.local()) {
                kept.add(new Resolver.Kept(locked.listedOn(present.date()), packages.control(locked)));
            }
        }
        return kept;
    }

    /** A Linux kernel's three packages only work together, so a hold on one holds all three. */
    private static String family(String name) {
        var kernel = KERNEL_PACKAGE.matcher(name);
        return kernel.matches() ? "linux " + kernel.group(1) : name;
    }
}
