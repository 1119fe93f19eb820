package onebit.os.agent.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.agent.boot.BootEntries;
import onebit.os.agent.boot.BootLoader;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.base.HostCommand;
import onebit.os.base.Io;
import onebit.os.channel.Versions;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * Chooses and counts entries as systemd-boot does (boot_entry_compare, boot_entry_parse_tries and
 * config_select_default_entry in src/boot/boot.c), and marks them as src/bless-boot/bless-boot.c does.
 */
public final class FakeBootLoader implements BootLoader {
    private static final Pattern UKI = Pattern.compile("(.*_(.*?))(?:\\+(\\d+)(?:-(\\d+))?)?\\.efi");

    /** The version that the firmware's LoaderEntryDefault names. It wins even with no tries left. */
    public volatile Optional<String> defaultVersion = Optional.empty();

    /** Some firmware cannot write to the ESP. The loader then starts the entry without counting. */
    public volatile boolean canCount = true;

    /** The version whose loader was last put on the ESP. */
    public volatile Optional<String> updatedBy = Optional.empty();

    final FakeUpdateLock lock = new FakeUpdateLock();

    private final TestBox box;

    /** LoaderBootCountPath. */
    private Uki counted;

    /** {@code left} is -1 with no counter. */
    private record Uki(String id, String version, int left, int done) {
        String good() {
            return id + ".efi";
        }

        String with(int tries) {
            return "%s+%d-%d.efi".formatted(id, tries, done);
        }
    }

    FakeBootLoader(TestBox box) {
        this.box = box;
    }

    /** Puts an entry on the ESP. {@code counter} is "" for a good one, and "+2-0" as an update leaves it. */
    public void install(String version, String counter) throws IOException {
        box.write("%s/%s_%s%s.efi".formatted(BootEntries.FOLDER, box.image.name(), version, counter), "UKI " + version);
    }

    /** Such as "1bit-os_2+1-1.efi". */
    public List<String> fileNames() throws IOException {
        return Io.list(folder()).stream().map(DurableFiles::nameOf).toList();
    }

    /** The loader, and then the initrd's start of a trial. An ESP that was never written gets the image's entry. */
    String boot() throws IOException {
        if (!Files.exists(folder())) {
            install(box.image.version(), "");
        }
        var entries = entries();
        assertThat(entries).as("the entries that can boot").isNotEmpty();
        var order = Comparator.<Uki, Boolean>comparing(uki -> defaultVersion.equals(Optional.of(uki.version)))
                .thenComparing(uki -> uki.left != 0)
                .thenComparing(Uki::version, Versions.ORDER);
        var chosen = Collections.max(entries.keySet(), order);
        counted = null;
        if (chosen.left >= 0 && canCount) {
            var next = new Uki(chosen.id, chosen.version, Math.max(0, chosen.left - 1), chosen.done + 1);
            if (!Files.exists(folder().resolve(next.with(next.left)))) {
                Files.move(entries.get(chosen), folder().resolve(next.with(next.left)));
                counted = next;
            }
        }
        if (counted != null && entries.keySet().stream().anyMatch(uki -> uki.left < 0)) {
            box.write("/run/1bit/trial", "");
        }
        return chosen.version;
    }

    // The loader passes over hidden files, and those that are no UKI.
    private Map<Uki, Path> entries() throws IOException {
        var entries = new LinkedHashMap<Uki, Path>();
        for (var file : DurableFiles.list(folder())) {
            var name = UKI.matcher(DurableFiles.nameOf(file));
            if (name.matches() && Files.size(file) > 0) {
                int left = NumberUtils.toInt(name.group(3), -1);
                entries.put(new Uki(name.group(1), name.group(2), left, NumberUtils.toInt(name.group(4))), file);
            }
        }
        return entries;
    }

    @Override
    public void markGood() throws IOException {
        mark(requireCounted().good(), counted.with(0));
    }

    @Override
    public void markBad() throws IOException {
        mark(requireCounted().with(0), counted.good());
    }

    private Uki requireCounted() throws IOException {
        if (counted == null) {
            throw new IOException("Not booted with boot counting in effect.");
        }
        return counted;
    }

    // A rename on FAT first makes an empty file of the new name. A name that is taken counts as success.
    private void mark(String target, String earlierMark) throws IOException {
        box.power.step("start the rename to " + target);
        var to = folder().resolve(target);
        if (!Files.exists(to)) {
            var from = Stream.of(counted.with(counted.left), earlierMark)
                    .map(folder()::resolve)
                    .filter(Files::exists)
                    .findFirst()
                    .orElseThrow(() -> new IOException("Can't find boot counter source file."));
            Files.createFile(to);
            box.power.step("end the rename to " + target);
            Files.move(from, to, StandardCopyOption.REPLACE_EXISTING);
        }
    }

    @Override
    public void forgetDefaultEntry() {
        box.power.step("forget the default entry");
        defaultVersion = Optional.empty();
    }

    @Override
    public HostCommand.Result runRollbackScript() throws IOException {
        try (var _ = lock.take()) {
            return RollbackScript.run(box);
        }
    }

    @Override
    public void update() {
        box.power.step("update the loader");
        updatedBy = Optional.of(box.image.version());
    }

    private Path folder() {
        return box.path(BootEntries.FOLDER);
    }
}
