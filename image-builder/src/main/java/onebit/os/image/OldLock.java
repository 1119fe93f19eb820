package onebit.os.image;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import onebit.os.base.Lazy;
import onebit.os.base.Places;
import onebit.os.debian.Tools;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.image.runtime.BoxRuntime;
import onebit.os.pins.AptRequest;
import onebit.os.pins.Lock;
import onebit.os.pins.LockFile;
import onebit.os.pins.LockedPackage;
import org.apache.commons.io.function.Uncheck;

/**
 * Completes, in memory, a lock that an earlier 1bit-os made. Packages that images have come to need since then are
 * taken from the built-in lock, and the user's date, versions and holds stay. dpkg checks that the added packages fit
 * the others.
 */
final class OldLock {

    private final Lock lock;
    private final Definition definition;
    private final Lazy<Lock> builtIn =
            new Lazy<>(() -> LockFile.read(Places.home().resolve(Definition.DEFAULT_LOCK)));
    private final SortedMap<String, List<String>> asked;
    private final List<LockedPackage> packages;

    private OldLock(Lock lock, Definition definition) {
        this.lock = lock;
        this.definition = definition;
        asked = new TreeMap<>(lock.request().sets());
        packages = new ArrayList<>(lock.packages());
    }

    /**
     * Returns the same lock if it lacks nothing. Packages added to or removed from the definition still make the lock
     * stale.
     */
    static Lock completed(Lock lock, Definition definition) {
        return Uncheck.get(new OldLock(lock, definition)::complete);
    }

    private Lock complete() throws IOException {
        var wanted = BasePackageSet.SET.request(definition).sets();
        for (var engine : EngineKind.values()) {
            addBasePackages(engine.toString(), requireNonNull(wanted.get(engine.toString())));
        }
        addJava();
        addScriptTools();
        postponeCcache();
        if (asked.equals(lock.request().sets())) {
            return lock;
        }
        packages.sort(Comparator.comparing(LockedPackage::name));
        return new Lock(
                new AptRequest(lock.request().suite(), lock.request().components(), asked),
                lock.date(),
                List.copyOf(packages));
    }

    private void addBasePackages(String set, List<String> wanted) throws IOException {
        var then = asked.get(set);
        if (then == null) {
            return;
        }
        var base = BasePackageSet.SET;
        var chosen = base.chosenBy(definition);
        var missing = wanted.stream()
                .filter(name -> !then.contains(name))
                .filter(name -> !chosen.contains(name) || base.packages().contains(name))
                .toList();
        if (missing.isEmpty()) {
            return;
        }
        var present = lock.set(set).stream().map(LockedPackage::name).toList();
        var now = new TreeSet<>(then);
        for (var locked : builtIn.get().set(set)) {
            if (missing.contains(locked.name())) {
                now.add(locked.name());
                if (!present.contains(locked.name())) {
                    borrow(locked, set);
                }
            }
        }
        // A retired base package no longer makes the lock stale, and stays in the image until the next `lock`.
        now.removeIf(name -> base.retired().contains(name) && !chosen.contains(name));
        asked.put(set, List.copyOf(now));
    }

    private void addJava() throws IOException {
        var set = Tools.JAVA.setName();
        if (!asked.containsKey(set) && builtIn.get().request().sets().containsKey(set)) {
            asked.put(set, builtIn.get().request().sets().get(set));
            borrow(BoxRuntime.jreOf(builtIn.get()), set);
        }
    }

    // Only a definition's own packages need these.
    private void addScriptTools() throws IOException {
        var set = Tools.SCRIPTS.setName();
        if (!asked.containsKey(set) && !definition.image().packages().isEmpty()) {
            asked.put(set, Tools.SCRIPTS.packages());
            for (var locked : builtIn.get().set(set)) {
                borrow(locked, set);
            }
        }
    }

    // The engine compiles to the same bytes without it, so it can wait for the next `lock`.
    private void postponeCcache() {
        var tools = asked.get(Tools.ENGINE.setName());
        if (tools != null && !tools.containsAll(Tools.ENGINE.optional())) {
            asked.put(
                    Tools.ENGINE.setName(),
                    Stream.concat(tools.stream(), Tools.ENGINE.optional().stream())
                            .sorted()
                            .toList());
        }
    }

    private void borrow(LockedPackage added, String set) throws IOException {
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
        packages.add(added.listedOn(builtIn.get().date()).inSets(List.of(set)));
    }
}
