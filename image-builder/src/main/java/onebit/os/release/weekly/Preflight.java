package onebit.os.release.weekly;

import java.io.IOException;
import java.nio.file.Files;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.Cause;
import onebit.os.base.Failed;
import onebit.os.base.HostCommand;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.Versions;
import onebit.os.debian.Mirror;
import onebit.os.debian.Tools;
import onebit.os.definition.DefinitionFile;
import onebit.os.engine.Engine;
import onebit.os.image.Project;
import onebit.os.keys.SigningKeys;
import onebit.os.release.EarlierReleases;
import onebit.os.release.Publishing;
import onebit.os.sandbox.Toolbox;
import onebit.os.sandbox.UserNamespaces;
import onebit.os.store.Store;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;

/** The checks that can fail a run before the slow work starts. */
record Preflight(Settings settings, Workspace workspace, Store store, SigningKeys keys) {
    /** Also chooses the run's version, which is the same for all its images. */
    void run() throws IOException {
        keys.releaseKey();
        for (var program : List.of("ssh", "flock")) {
            if (HostCommand.find(program).isEmpty()) {
                throw new Failed(
                        "there is no %s on the job's PATH".formatted(program), "install openssh-client and util-linux");
            }
        }
        Clone.of(settings, workspace).requirePushable();
        var mirror = Mirror.choose(Optional.empty(), false);
        var images = new LinkedHashMap<ReleaseName, Settings.Image>();
        var versions = new ArrayList<String>();
        for (var image : settings.images()) {
            var project = Project.read(workspace.definition(image));
            UserNamespaces.tryOne();
            if (Engine.of(image.engine()).needsHostCpu()) {
                requireKvm(image, project.packages(store, mirror).toolbox(Tools.VM));
            }
            var name = new ReleaseName(
                    project.definition().image().name(), image.engine().toString(), "");
            if (images.put(name, image) != null) {
                throw new BadInput(
                        "two %s images are named %s".formatted(name.engine(), name.name()),
                        "give each definition a name of its own");
            }
            for (var target : image.targets()) {
                var place = target.open();
                // This comes before listing the target, so that a wrong token or folder gets a message that says so.
                place.requireUsable(name.withVersion("0"));
                place.releasesOf(name).forEach(release -> versions.add(release.version()));
                place.channels(name)
                        .forEach(channel -> versions.add(channel.release().version()));
            }
        }
        var version = nextVersion(LocalDate.now(ZoneOffset.UTC), versions);
        for (var image : images.entrySet()) {
            requireAcceptable(image.getValue(), image.getKey().withVersion(version));
        }
        AtomicFile.writeString(workspace.version(), version);
    }

    /** Returns a version above all that were published this week, even if the week's first has been pruned. */
    static String nextVersion(LocalDate day, List<String> published) {
        var week = Versions.forWeekOf(day, _ -> false);
        return Versions.forWeekOf(
                day,
                version -> published.stream()
                        .anyMatch(other -> other.matches(Pattern.quote(week) + "(\\.\\d{1,4})?")
                                && Versions.ORDER.compare(version, other) <= 0));
    }

    private void requireAcceptable(Settings.Image image, ReleaseName name) throws IOException {
        var definition = DefinitionFile.read(workspace.definition(image));
        var candidate = new Publishing.Candidate(
                name, Engine.of(image.engine()).takesPrivateKernels(definition), definition.updateUrl());
        for (var target : image.targets()) {
            target.publishing(keys).requireAcceptable(candidate, settings.channel(), new EarlierReleases(store));
        }
    }

    /** Only a guest's firmware shows whether KVM works, and it needs no system on its disk for that. */
    private void requireKvm(Settings.Image image, Toolbox tools) throws IOException {
        var folder = store.scratchFolder();
        var blank = Files.write(folder.resolve("blank"), new byte[1 << 20]);
        var spec = VmSpec.of(blank, folder.resolve("serial.log"))
                .withDrives(new VmSpec.Drive(blank, VmSpec.Bus.NVME, "blank", 512));
        try (var vm = Vm.boot(store, tools, spec)) {
            if (!vm.usesKvm()) {
                throw new Failed(
                                "the %s engine is compiled for this host's CPU, and a VM has that CPU only with a KVM that works; here it does not"
                                        .formatted(image.engine()),
                                "let this user open /dev/kvm and turn virtualisation on in the firmware, or release with --engine stock")
                        .causedBy(Cause.UNFIT_VM);
            }
        }
    }
}
