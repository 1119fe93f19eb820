package onebit.os.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.Progress;
import onebit.os.base.Task;
import onebit.os.base.Workers;
import onebit.os.sandbox.Toolbox;

/** One QEMU process: q35, OVMF, and the disk on NVMe. */
final class Qemu implements Closeable {
    static final Path KVM = Path.of("/dev/kvm");

    private static final String FIRMWARE = "/usr/share/OVMF/OVMF_CODE_4M.fd";
    private static final String FIRMWARE_VARIABLES = "usr/share/OVMF/OVMF_VARS_4M.fd";
    private static final Pattern FIRMWARE_RAN = Pattern.compile("BdsDxe: ");
    private static final Pattern KVM_BROKE = Pattern.compile("KVM internal error|KVM: entry failed|kvm run failed");
    private static final Duration FIRMWARE_PATIENCE = Duration.ofSeconds(20);

    // The box's own console is its screen. This moves it to the serial port and copies the journal there.
    private static final String SHOW_JOURNAL =
            "console=ttyS0,115200 loglevel=5 systemd.show_status=false systemd.journald.forward_to_console=1";

    final Process process;
    final SerialConsole console;
    final boolean kvm;

    private Qemu(Process process, SerialConsole console, boolean kvm) {
        this.process = process;
        this.console = console;
        this.kvm = kvm;
    }

    /** KVM can be there, open, and still not run a guest, so the only test of it is the firmware itself. */
    static Qemu start(Toolbox tools, VmSpec spec, Path folder, Path kvmDevice) throws IOException {
        if (mayUse(kvmDevice)) {
            var qemu = launch(tools, spec, folder, Optional.of(kvmDevice));
            if (qemu.runsFirmware()) {
                return qemu;
            }
            qemu.close();
            Progress.step("KVM does not work on this host; emulating the CPU, which is slower");
        } else {
            Progress.step("This user has no KVM; emulating the CPU, which is slower");
        }
        return launch(tools, spec, folder, Optional.empty());
    }

    static boolean mayUse(Path kvmDevice) {
        return Files.isReadable(kvmDevice) && Files.isWritable(kvmDevice);
    }

    /** After this QEMU only stands still. */
    boolean kvmBroke() {
        return kvm && console.saw(KVM_BROKE);
    }

    private boolean runsFirmware() throws IOException {
        var deadline = Instant.now().plus(FIRMWARE_PATIENCE);
        while (process.isAlive()
                && !kvmBroke()
                && !console.saw(FIRMWARE_RAN)
                && Instant.now().isBefore(deadline)) {
            Task.sleep(Duration.ofMillis(20));
        }
        return console.saw(FIRMWARE_RAN) && !kvmBroke();
    }

    private static Qemu launch(Toolbox tools, VmSpec spec, Path folder, Optional<Path> kvm) throws IOException {
        Files.copy(
                tools.root().resolve(FIRMWARE_VARIABLES),
                folder.resolve("variables"),
                StandardCopyOption.REPLACE_EXISTING);
        var sandbox = tools.sandbox().hostNetwork().writable(folder, "/vm");
        if (kvm.isPresent()) {
            sandbox = sandbox.device(kvm.orElseThrow(), "/dev/kvm");
        }
        if (spec.network() && Files.exists(Path.of("/etc/resolv.conf"))) {
            sandbox = sandbox.readOnly(Path.of("/etc/resolv.conf"), "/etc/resolv.conf");
        }
        for (var file : spec.files().entrySet()) {
            sandbox = sandbox.readOnly(file.getValue(), "/files/" + file.getKey());
        }
        var command = new ArrayList<>(machine(spec, kvm.isPresent()));
        command.addAll(smbios(spec, folder));
        command.addAll(spec.qemuArguments());
        var process = sandbox.start(command, builder -> builder.redirectErrorStream(true));
        return new Qemu(process, new SerialConsole(process.getInputStream(), spec.serialLog()), kvm.isPresent());
    }

    private static List<String> machine(VmSpec spec, boolean kvm) {
        var forwards =
                "hostfwd=tcp:127.0.0.1:%s-:8000,hostfwd=tcp:127.0.0.1:%s-:22".formatted(spec.apiPort(), spec.sshPort());
        return List.of(
                "qemu-system-x86_64",
                "-nodefaults",
                "-no-reboot",
                "-display",
                "none",
                "-serial",
                "stdio",
                "-machine",
                "q35,sata=off,smbus=off,i8042=off",
                "-accel",
                kvm ? "kvm" : "tcg",
                "-cpu",
                kvm ? "host" : "max",
                "-smp",
                Integer.toString(Workers.CORES),
                "-m",
                Integer.toString(spec.memoryMib()),
                "-drive",
                "if=pflash,format=raw,readonly=on,file=" + FIRMWARE,
                "-drive",
                "if=pflash,format=raw,file=/vm/variables",
                // The disk is a throwaway copy.
                "-drive",
                "if=none,id=disk,format=raw,cache=unsafe,discard=unmap,file=/vm/disk",
                "-device",
                "nvme,drive=disk,serial=1bit-os,bootindex=0",
                "-netdev",
                "user,id=net,restrict=" + (spec.network() ? "off," : "on,") + forwards,
                "-device",
                "virtio-net-pci,netdev=net,romfile=",
                "-device",
                "virtio-rng-pci");
    }

    // From files, since any user can read a command line.
    private static List<String> smbios(VmSpec spec, Path folder) throws IOException {
        var strings = new ArrayList<>(List.of("io.systemd.stub.kernel-cmdline-extra=" + SHOW_JOURNAL));
        spec.credentials()
                .forEach((name, value) -> strings.add("io.systemd.credential.binary:" + name + "="
                        + Base64.getEncoder().encodeToString(value.getBytes(UTF_8))));
        var arguments = new ArrayList<String>();
        for (int index = 0; index < strings.size(); index++) {
            Files.writeString(folder.resolve("smbios" + index), strings.get(index));
            arguments.addAll(List.of("-smbios", "type=11,path=/vm/smbios" + index));
        }
        return arguments;
    }

    @Override
    public void close() throws IOException {
        // Not Process.destroy(), which would close the pipe under the reader.
        process.toHandle().destroyForcibly();
        console.drain();
    }
}
