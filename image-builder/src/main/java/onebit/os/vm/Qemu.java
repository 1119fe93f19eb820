package onebit.os.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.api.Wire;
import onebit.os.base.Progress;
import onebit.os.base.Task;
import onebit.os.base.Workers;
import onebit.os.sandbox.Sandbox;
import onebit.os.sandbox.Toolbox;
import org.apache.commons.lang3.StringUtils;

/** One QEMU process: q35, OVMF, and the disk on NVMe. */
public final class Qemu implements Closeable {
    public static final Path KVM = Path.of("/dev/kvm");

    static final String FIRMWARE_VARIABLES = "usr/share/OVMF/OVMF_VARS_4M.fd";

    private static final Pattern FIRMWARE_RAN = Pattern.compile("BdsDxe: ");
    private static final Pattern KVM_BROKE = Pattern.compile("KVM internal error|KVM: entry failed|kvm run failed");
    private static final Duration FIRMWARE_PATIENCE = Duration.ofSeconds(20);

    // Five-level paging and protection keys make emulation slower, and the box's CPU needs neither.
    // With emulated AVX, a model runs ten times slower on an Intel host.
    public static final String EMULATED_CPU = "max,la57=off,pku=off,pks=off,avx=off,avx2=off,fma=off,f16c=off,vaes=off";

    // The box's own console is its screen. This moves it to the serial port and copies the journal there.
    private static final String SHOW_JOURNAL =
            "console=ttyS0,115200 loglevel=5 systemd.show_status=false systemd.journald.forward_to_console=1"
                    // Or systemd asks the port what terminal it is, and waits for answers.
                    + " TERM=dumb";

    // A sandbox survives if its parent dies during setup, so this kills QEMU when the pipe from the parent closes.
    private static final String END_WITH_INPUT =
            "exec 3<&0; (read -r _ <&3; kill -KILL $$) >/dev/null 2>&1 & exec \"$@\" </dev/null 3<&-";

    final Process process;
    final SerialConsole console;
    final boolean kvm;

    private Qemu(Process process, SerialConsole console, boolean kvm) {
        this.process = process;
        this.console = console;
        this.kvm = kvm;
    }

    /** /dev/kvm may open and still fail to run a guest, so KVM is tested by whether the guest's firmware starts. */
    static Qemu start(Toolbox tools, VmSpec spec, Path folder, Path kvmDevice) throws IOException {
        if (mayUse(kvmDevice)) {
            var qemu = launch(tools, spec, folder, Optional.of(kvmDevice));
            if (qemu.runsFirmware()) {
                return qemu;
            }
            qemu.close();
            Files.delete(spec.serialLog());
            Progress.step("KVM does not work on this host; emulating the CPU, which is slower");
        } else {
            Progress.step("This user has no KVM; emulating the CPU, which is slower");
        }
        return launch(tools, spec, folder, Optional.empty());
    }

    /** The same machine again, once this one has ended. */
    Qemu restart(Toolbox tools, VmSpec spec, Path folder) throws IOException {
        return launch(tools, spec, folder, Optional.of(KVM).filter(_ -> kvm));
    }

    public static boolean mayUse(Path kvmDevice) {
        return Files.isReadable(kvmDevice) && Files.isWritable(kvmDevice);
    }

    /** Whether KVM has reported an error, after which QEMU hangs without exiting. */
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
        var sandbox = tools.sandbox().hostNetwork().writable(folder, "/vm");
        if (kvm.isPresent()) {
            sandbox = sandbox.device(kvm.orElseThrow(), "/dev/kvm");
        }
        if (spec.network && Files.exists(Path.of("/etc/resolv.conf"))) {
            sandbox = sandbox.readOnly(Path.of("/etc/resolv.conf"), "/etc/resolv.conf");
        }
        for (var file : spec.files.entrySet()) {
            sandbox = sandbox.readOnly(file.getValue(), "/files/" + file.getKey());
        }
        var command = new ArrayList<>(List.of("busybox", "sh", "-c", END_WITH_INPUT, "sh"));
        command.addAll(machine(spec, kvm.isPresent()));
        for (var drive : spec.drives) {
            sandbox = sandbox.writable(drive.file(), "/drives/" + drive.serial());
            command.addAll(attach(drive));
        }
        command.addAll(smbios(spec, folder));
        command.addAll(spec.qemuArguments);
        var process = sandbox.start(command, builder -> builder.redirectErrorStream(true));
        return new Qemu(process, new SerialConsole(process.getInputStream(), spec.serialLog()), kvm.isPresent());
    }

    private static List<String> machine(VmSpec spec, boolean kvm) {
        boolean secure = spec.secureBootVariables.isPresent();
        return words("""
                qemu-system-x86_64 -nodefaults -no-reboot -display none -serial stdio
                -machine q35,sata=off,smbus=off,i8042=off%s -accel %s -smp %s -m %s
                -drive if=pflash,format=raw,readonly=on,file=/usr/share/OVMF/OVMF_CODE_4M%s.fd
                -drive if=pflash,format=raw,file=/vm/variables
                -netdev user,id=net,restrict=%s,hostfwd=tcp:127.0.0.1:%s-:%s,hostfwd=tcp:127.0.0.1:%s-:22
                -device virtio-net-pci,netdev=net,romfile= -device virtio-rng-pci %s
                """.formatted(
                secure ? ",smm=on -global driver=cfi.pflash01,property=secure,value=on" : "",
                kvm ? "kvm -cpu host" : "tcg -cpu " + EMULATED_CPU,
                Workers.CORES,
                spec.memoryMib,
                secure ? ".secboot" : "",
                spec.network ? "off" : "on",
                spec.apiPort,
                Wire.API_PORT,
                spec.sshPort,
                spec.drives.stream().anyMatch(drive -> drive.bus() == VmSpec.Bus.USB) ? "-device qemu-xhci" : ""));
    }

    // No flush reaches the host's disk: these are throwaway files, and ending QEMU loses nothing that was written.
    private static List<String> attach(VmSpec.Drive drive) {
        return words("""
                -drive if=none,id=%1$s,format=raw,cache=unsafe,discard=unmap,file=/drives/%1$s
                -device %2$s,id=%1$s,drive=%1$s,serial=%1$s,logical_block_size=%3$s,physical_block_size=%3$s
                """.formatted(
                        drive.serial(),
                        drive.bus() == VmSpec.Bus.USB ? "usb-storage,removable=on" : "nvme",
                        drive.sectorSize()));
    }

    private static List<String> words(String text) {
        return List.of(StringUtils.split(text));
    }

    // The strings are passed in files, since they hold keys and any user can read a command line.
    private static List<String> smbios(VmSpec spec, Path folder) throws IOException {
        var strings = new ArrayList<>(List.of("io.systemd.stub.kernel-cmdline-extra=" + SHOW_JOURNAL));
        spec.credentials.forEach((name, value) -> strings.add("io.systemd.credential.binary:" + name + "="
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
        Sandbox.kill(process);
        console.drain();
    }
}
