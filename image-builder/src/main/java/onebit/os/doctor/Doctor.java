package onebit.os.doctor;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Finding;
import onebit.os.base.Http;
import onebit.os.base.HttpFault;
import onebit.os.base.IoErrors;
import onebit.os.base.Lazy;
import onebit.os.base.Places;
import onebit.os.base.Text;
import onebit.os.debian.Mirror;
import onebit.os.image.Project;
import onebit.os.pins.Lock;
import onebit.os.sandbox.UserNamespaces;
import onebit.os.store.Store;
import onebit.os.vm.Qemu;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.lang3.StringUtils;

/** Looks at what builds and VMs need of the host. */
public final class Doctor {
    private static final long DISK_NEEDED = 4L << 30;
    private static final long MEMORY_NEEDED = 3L << 30;

    public enum Verdict {
        OK,
        NOTE,
        FAILED
    }

    private final List<Finding<Verdict>> findings = new ArrayList<>();

    private Doctor() {}

    public static List<Finding<Verdict>> examine(IOSupplier<Project> projectSource, IOSupplier<Mirror> mirror) {
        var doctor = new Doctor();
        var project = new Lazy<>(projectSource);
        doctor.check("system", Doctor::system);
        doctor.check(
                "user namespaces",
                () -> UserNamespaces.tryOne()
                        ? ok("allowed")
                        : note("not tried", "install util-linux, for its unshare"));
        doctor.check("cache", Doctor::cache);
        doctor.check("memory", Doctor::memory);
        doctor.check("KVM", Doctor::kvm);
        doctor.check("definition", () -> definition(project.get()));
        if (doctor.findings.getLast().verdict() == Verdict.OK) {
            doctor.check("mirror", () -> mirror(mirror.get(), project.get().lock()));
        }
        return doctor.findings;
    }

    private void check(String subject, IOSupplier<Finding<Verdict>> check) {
        try {
            var found = check.get();
            findings.add(new Finding<>(subject, found.verdict(), found.detail(), found.fix()));
        } catch (Failure e) {
            findings.add(Finding.of(subject, Verdict.FAILED, e));
        } catch (IOException e) {
            check(subject, () -> {
                throw IoErrors.asFailure(e);
            });
        }
    }

    private static Finding<Verdict> system() {
        var system = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
        if (!system.equals("Linux on amd64")) {
            throw new Failed(system, "use Linux on x86-64");
        }
        return ok(system + ", Java " + Runtime.version().feature());
    }

    private static Finding<Verdict> cache() throws IOException {
        try (var store = Store.open(Places.cache())) {
            var disk = Files.getFileStore(store.root());
            var detail = "%s, %s free".formatted(store.root(), Text.size(disk.getUsableSpace()));
            var script = Files.createFile(store.scratchFolder().resolve("program"));
            if (!script.toFile().setExecutable(true) || !Files.isExecutable(script)) {
                throw new Failed(
                        "programs cannot run from " + store.root(),
                        "set ONEBIT_OS_CACHE to a folder that is not mounted noexec");
            }
            return disk.getUsableSpace() >= DISK_NEEDED
                    ? ok(detail)
                    : note(detail, "a first build and test need about " + Text.size(DISK_NEEDED));
        }
    }

    private static Finding<Verdict> memory() {
        long total =
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
        return total >= MEMORY_NEEDED
                ? ok(Text.size(total))
                : note(Text.size(total), "builds and VMs need about " + Text.size(MEMORY_NEEDED));
    }

    private static Finding<Verdict> kvm() {
        return Qemu.mayUse(Qemu.KVM)
                ? note("/dev/kvm opens; whether it runs a guest is tried at each boot", "")
                : note(
                        "not available, so VMs are emulated and slower",
                        Files.exists(Qemu.KVM) ? "join the group that owns /dev/kvm" : "");
    }

    private static Finding<Verdict> definition(Project project) {
        var packages = project.imagePackages(project.definition().engine());
        return ok("%s, %s locked on %s"
                .formatted(
                        project.definition().image().name(),
                        Text.count(packages.size(), "package"),
                        project.lock().date()));
    }

    private static Finding<Verdict> mirror(Mirror mirror, Lock lock) throws IOException {
        if (mirror.offline()) {
            return note("not tried, as --offline was given", "");
        }
        var path = "dists/" + lock.request().suite() + "/InRelease";
        var sources =
                mirror.sources(path, lock.date()).subList(0, mirror.archives().size());
        var faults = new ArrayList<String>();
        var fix = "check the network, or name another with --mirror";
        // No retries, since this reports each mirror's current state.
        for (var source : sources) {
            var shown = StringUtils.substringBeforeLast(Http.shown(source), "dists/");
            try {
                Http.once("GET", source, Map.of()).close();
                return faults.isEmpty()
                        ? ok(shown)
                        : note(shown + ", after" + Text.quote(faults), "set ONEBIT_OS_MIRROR to one that works");
            } catch (HttpFault e) {
                faults.add(shown + ": " + e.why());
                if (e instanceof HttpFault.Blocked blocked) {
                    fix = blocked.fix();
                }
            }
        }
        throw new Failed("none gives " + path + ":" + Text.quote(faults), fix);
    }

    private static Finding<Verdict> ok(String detail) {
        return Finding.of("", Verdict.OK, detail);
    }

    private static Finding<Verdict> note(String detail, String fix) {
        return new Finding<>("", Verdict.NOTE, detail, fix);
    }
}
