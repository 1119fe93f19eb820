package onebit.os.image;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import onebit.os.base.Places;
import onebit.os.debian.Tools;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.image.runtime.BoxRuntime;
import onebit.os.pins.AptRequest;
import onebit.os.pins.Lock;
import onebit.os.pins.LockFile;
import onebit.os.pins.LockedPackage;

/**
 * Completes, in memory, a lock that an earlier 1bit-os made. Packages that images have come to need since then are
 * taken from the built-in lock, and the user's date, versions and holds stay. dpkg checks that the added packages fit
 * the others.
 */
final class OldLock {

    private OldLock() {}

    /**
     * Returns the same lock if it lacks nothing. Packages added to or removed from the definition still make the lock
     * stale.
     */
    static Lock completed(Lock lock, Definition definition) {
        var wanted = BasePackageSet.SET.request(definition).sets();
        var chosen = BasePackageSet.SET.chosenBy(definition);
        var asked = new TreeMap<>(lock.request().sets());
        var missing = new TreeMap<String, List<String>>();
        for (var engine : EngineKind.values()) {
            var then = asked.get(engine.toString());
            var added = requireNonNull(wanted.get(engine.toString())).stream()
                    .filter(name -> then != null && !then.contains(name))
                    .filter(name -> !chosen.contains(name)
                            || BasePackageSet.SET.packages().contains(name))
                    .toList();
            if (!added.isEmpty()) {
                missing.put(engine.toString(), added);
            }
        }
        var java = Tools.JAVA.setName();
        var scripts = Tools.SCRIPTS.setName();
        // Only a definition's own packages need the script tools.
        boolean lacksScripts =
                !asked.containsKey(scripts) && !definition.image().packages().isEmpty();
        var engineTools = asked.get(Tools.ENGINE.setName());
        boolean lacksCcache = engineTools != null && !engineTools.containsAll(Tools.ENGINE.optional());
        if (missing.isEmpty() && asked.containsKey(java) && !lacksScripts && !lacksCcache) {
            return lock;
        }

        var builtIn = LockFile.read(Places.home().resolve(Definition.DEFAULT_LOCK));
        var packages = new ArrayList<>(lock.packages());
        missing.forEach((set, names) -> {
            var present = lock.set(set).stream().map(LockedPackage::name).toList();
            var now = new TreeSet<>(asked.get(set));
            for (var locked : builtIn.set(set)) {
                if (names.contains(locked.name())) {
                    now.add(locked.name());
                    if (!present.contains(locked.name())) {
                        add(locked.listedOn(builtIn.date()), set, packages);
                    }
                }
            }
            // A retired base package no longer makes the lock stale, and stays in the image until the next `lock`.
            now.removeIf(name -> BasePackageSet.SET.retired().contains(name) && !chosen.contains(name));
            asked.put(set, List.copyOf(now));
        });
        if (!asked.containsKey(java) && builtIn.request().sets().containsKey(java)) {
            asked.put(java, builtIn.request().sets().get(java));
            add(BoxRuntime.jreOf(builtIn).listedOn(builtIn.date()), java, packages);
        }
        if (lacksScripts) {
            asked.put(scripts, Tools.SCRIPTS.packages());
            builtIn.set(scripts).forEach(locked -> add(locked.listedOn(builtIn.date()), scripts, packages));
        }
        if (lacksCcache) {
            // The engine compiles to the same bytes without it, so it can wait for the next `lock`.
            asked.put(
                    Tools.ENGINE.setName(),
                    Stream.concat(requireNonNull(engineTools).stream(), Tools.ENGINE.optional().stream())
                            .sorted()
                            .toList());
        }
        packages.sort(Comparator.comparing(LockedPackage::name));
        return new Lock(
                new AptRequest(lock.request().suite(), lock.request().components(), asked),
                lock.date(),
                List.copyOf(packages));
    }

    private static void add(LockedPackage added, String set, List<LockedPackage> packages) {
        for (int index = 0; index < packages.size(); index++) {
            var locked = packages.get(index);
            if (locked.sha256().equals(added.sha256())) {
                packages.set(
                        index,
                        locked.inSets(Stream.concat(locked.sets().stream(), Stream.of(set))
                                .toList()));
                return;
            }
        }
        packages.add(added.inSets(List.of(set)));
    }
}
