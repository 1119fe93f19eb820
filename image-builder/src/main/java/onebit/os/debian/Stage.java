package onebit.os.debian;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import onebit.os.base.Workers;
import onebit.os.pins.LockedPackage;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;

/**
 * What one run of dpkg installs.
 *
 * @param rounds see {@link InstallOrder}; within each, the smallest package is first
 * @param forInstallScript what install.sh uses after the packages: the folder sysusers.d, and the script last.sh
 */
record Stage(List<List<LockedPackage>> rounds, ExcludedPaths trim, Tree forInstallScript) {
    private static final int SLOW_TO_UNPACK = 4 << 20;

    /** The base set's stage, whose first round is the essential packages, and the stage of the user's own. */
    record Both(Stage base, Stage own) {}

    static Both of(Installer.Plan plan, Packages packages) throws IOException {
        var tools = packages.lock().set(Tools.BUILD.setName());
        packages.fetch(Stream.concat(plan.packages().stream(), tools.stream()).toList());
        var byName = plan.packages().stream().collect(Collectors.toMap(LockedPackage::name, locked -> locked));
        var slow = plan.packages().stream()
                .filter(locked -> locked.size() > SLOW_TO_UNPACK)
                .map(LockedPackage::name)
                .collect(Collectors.toSet());
        var order = new InstallOrder(Workers.perCore().map(plan.packages(), packages::control));
        var base = order.neededBy(plan.baseNames());
        Function<List<SortedSet<String>>, List<List<LockedPackage>>> locked = rounds -> rounds.stream()
                .map(names -> names.stream()
                        .map(name -> requireNonNull(byName.get(name)))
                        .sorted(Comparator.comparingLong(LockedPackage::size))
                        .toList())
                .toList();
        var essential = order.neededBy(List.of());
        var baseRounds = new ArrayList<>(List.of(essential));
        baseRounds.addAll(order.rounds(name -> base.contains(name) && !essential.contains(name), slow));
        return new Both(
                new Stage(locked.apply(baseRounds), plan.trim(), folderOf(plan.baseSysusers())),
                new Stage(
                        locked.apply(order.rounds(name -> !base.contains(name), slow)),
                        plan.trim(),
                        folderOf(plan.ownSysusers())));
    }

    private static Tree folderOf(SortedMap<String, Content> sysusers) {
        var files = Tree.builder();
        sysusers.forEach((name, content) -> files.file("/sysusers.d/" + name, content));
        return files.build();
    }

    /** In the order in which dpkg needs them. */
    List<LockedPackage> packages() {
        return rounds.stream().flatMap(List::stream).toList();
    }

    boolean isEmpty() {
        return rounds.isEmpty() && forInstallScript.equals(Tree.EMPTY);
    }
}
