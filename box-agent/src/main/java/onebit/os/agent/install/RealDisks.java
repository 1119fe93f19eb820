package onebit.os.agent.install;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.Programs;
import onebit.os.base.Failed;
import onebit.os.base.Io;
import onebit.os.disk.BlockDevice;

/** The box's own disks, through the image's tools. */
public record RealDisks(Machine machine) implements Disks {
    @Override
    public List<BlockDevice> list() throws IOException {
        settle();
        return BlockDevice.parse(Programs.output(BlockDevice.LSBLK));
    }

    @Override
    public void layOut(String disk) throws IOException {
        // This also makes Linux forget the old partitions. Otherwise repart could not reuse their numbers.
        Programs.output("wipefs", "--quiet", "--all", "--lock", disk);
        settle();
        var definitions = machine.run("install/repart.d");
        for (var file : Io.list(machine.path("/usr/lib/repart.d"))) {
            var text = Files.readString(file);
            // An image brings its ESP with it, so the first boot's definition does not format one.
            DurableFiles.write(
                    definitions.resolve(DurableFiles.nameOf(file)),
                    text.contains("\nType=esp\n") ? text + "Label=esp\nFormat=vfat\n" : text,
                    DurableFiles.PUBLIC);
        }
        Programs.output(
                "systemd-repart",
                "--dry-run=no",
                "--empty=force",
                "--seed=random",
                "--pretty=no",
                "--definitions=" + definitions,
                disk);
        settle();
    }

    @Override
    public void checkData(String partition) throws IOException {
        var result = Programs.attempt(List.of("/usr/libexec/1bit-os/check-data", partition));
        if (result.status() != 0) {
            throw new Failed(
                    result.output().lines().reduce(result.errors(), (_, last) -> last),
                    "copy what you need from it on another system, then install with --erase");
        }
    }

    @Override
    public void mountEsp(String partition, Path folder) throws IOException {
        mount(partition, folder, "vfat", "umask=0077");
    }

    @Override
    public void mountData(String partition, Path folder) throws IOException {
        mount(partition, folder, "ext4", "noatime");
    }

    private static void mount(String partition, Path folder, String type, String option) throws IOException {
        Files.createDirectories(folder);
        Programs.output("mount", "-t", type, "-o", option + ",nodev,nosuid", partition, folder.toString());
    }

    @Override
    public void unmount(Path folder) throws IOException {
        if (Programs.attempt(List.of("mountpoint", "--quiet", folder.toString()))
                        .status()
                == 0) {
            Programs.output("umount", folder.toString());
        }
    }

    @Override
    public void copy(Path from, Path to) throws IOException {
        Programs.output(
                "cp", "--archive", "--one-file-system", "--no-target-directory", from.toString(), to.toString());
        sync(requireNonNull(to.getParent()));
    }

    @Override
    public void installBootLoader(Path esp) throws IOException {
        Programs.output("bootctl", "--quiet", "--esp-path=" + esp, "--efi-boot-option-description=1bit OS", "install");
        sync(esp);
    }

    private static void sync(Path inFileSystem) throws IOException {
        Programs.output("sync", "--file-system", inFileSystem.toString());
    }

    // Waits for udev, from which lsblk learns what each partition holds.
    private static void settle() throws IOException {
        Programs.output("udevadm", "settle");
    }
}
