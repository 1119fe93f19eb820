package onebit.os.image.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.packageurl.MalformedPackageURLException;
import com.github.packageurl.PackageURL;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.channel.Manifest;
import onebit.os.debian.DebianVersions;
import onebit.os.image.runtime.Library;
import onebit.os.tree.TreePath;
import org.cyclonedx.Version;
import org.cyclonedx.exception.GeneratorException;
import org.cyclonedx.generators.BomGeneratorFactory;
import org.cyclonedx.model.Bom;
import org.cyclonedx.model.Component;
import org.cyclonedx.model.Dependency;
import org.cyclonedx.model.ExternalReference;
import org.cyclonedx.model.Hash;
import org.cyclonedx.model.License;
import org.cyclonedx.model.LicenseChoice;
import org.cyclonedx.model.Metadata;
import org.cyclonedx.model.Property;
import org.jspecify.annotations.Nullable;

/** An image's CycloneDX bill of materials. Its date and id come from the manifest, so it is reproducible. */
public final class Sbom {
    private Sbom() {}

    /** {@code licences} are by the name of a package, or by "pin:" and the name of a pin. */
    public static String json(
            Manifest manifest,
            Map<String, SourcePackage> sources,
            List<Library> libraries,
            Map<String, List<String>> licences) {
        // Scanners take one operating system from an SBOM, and that must be Debian.
        var image =
                component(Component.Type.APPLICATION, "image:" + manifest.name(), manifest.name(), manifest.version());
        image.addProperty(new Property("1bit-os:engine", manifest.engine()));
        image.addProperty(new Property("1bit-os:trial", Boolean.toString(manifest.trial())));
        image.addProperty(new Property("1bit-os:private-kernels", Boolean.toString(manifest.privateKernels())));
        var metadata = new Metadata();
        metadata.setTimestamp(Date.from(Instant.parse(manifest.date())));
        metadata.setComponent(image);

        var bom = new Bom();
        bom.setMetadata(metadata);
        bom.setSerialNumber(
                "urn:uuid:" + UUID.nameUUIDFromBytes(Json.pretty(manifest).getBytes(UTF_8)));
        var parts = new Dependency(image.getBomRef());
        var debian = distribution(manifest);
        Stream.of(
                        Stream.of(debian),
                        manifest.pins().stream().map(Sbom::of),
                        manifest.packages().stream()
                                .map(one -> of(one, requireNonNull(sources.get(one.name())), debian.getVersion())),
                        libraries.stream().map(Sbom::of))
                .flatMap(components -> components)
                .forEach(component -> {
                    var choice = new LicenseChoice();
                    for (var name : licences.getOrDefault(component.getBomRef(), List.of())) {
                        var licence = new License();
                        licence.setName(name);
                        choice.addLicense(licence);
                        component.setLicenses(choice);
                    }
                    bom.addComponent(component);
                    parts.addDependency(new Dependency(component.getBomRef()));
                });
        bom.addDependency(parts);
        try {
            return BomGeneratorFactory.createJson(Version.VERSION_16, bom).toJsonString() + "\n";
        } catch (GeneratorException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Security advisories use the release number, which Debian testing has only in the version of base-files. */
    private static Component distribution(Manifest manifest) {
        var number = manifest.packages().stream()
                .filter(one -> one.name().equals("base-files"))
                .map(one -> one.version().replaceFirst("\\D.*", ""))
                .findFirst()
                .orElse(manifest.suite());
        var debian = component(Component.Type.OPERATING_SYSTEM, "os:debian", "debian", number);
        debian.setPurl(purl("generic", null, "debian", number, Map.of()));
        debian.addProperty(new Property("syft:distro:versionCodename", manifest.suite()));
        return debian;
    }

    private static Component of(Manifest.DebianPackage one, SourcePackage source, String release) {
        var component = component(Component.Type.LIBRARY, one.name(), one.name(), one.version());
        // Grype reads the source package from the purl, and Trivy from its own properties.
        component.setPurl(purl(
                "deb",
                "debian",
                one.name(),
                one.version(),
                Map.of("distro", "debian-" + release, "upstream", source.name() + "@" + source.version())));
        Stream.of(
                        new Property("aquasecurity:trivy:SrcName", source.name()),
                        new Property("aquasecurity:trivy:SrcEpoch", DebianVersions.epoch(source.version())),
                        new Property("aquasecurity:trivy:SrcVersion", DebianVersions.upstream(source.version())),
                        new Property("aquasecurity:trivy:SrcRelease", DebianVersions.revision(source.version())))
                .filter(property -> !property.getValue().isEmpty())
                .forEach(component::addProperty);
        component.addHash(new Hash(Hash.Algorithm.SHA_256, one.sha256()));
        return component;
    }

    private static Component of(Library library) {
        var purl = purl("maven", library.group(), library.artifact(), library.version(), Map.of());
        var component = component(Component.Type.LIBRARY, purl.toString(), library.artifact(), library.version());
        component.setPurl(purl);
        return component;
    }

    private static Component of(Manifest.Pin pin) {
        var component = component(Component.Type.LIBRARY, Licences.PIN + pin.name(), pin.name(), pin.value());
        component.setPurl(purl("generic", null, TreePath.name(pin.name()), pin.value(), Map.of()));
        boolean file = Sha256.FORM.matcher(pin.value()).matches();
        if (!pin.url().isEmpty()) {
            var reference = new ExternalReference();
            reference.setType(file ? ExternalReference.Type.DISTRIBUTION : ExternalReference.Type.VCS);
            reference.setUrl(pin.url());
            component.addExternalReference(reference);
        }
        return component;
    }

    private static Component component(Component.Type type, String reference, String name, String version) {
        var component = new Component();
        component.setType(type);
        component.setBomRef(reference);
        component.setName(name);
        component.setVersion(version);
        return component;
    }

    private static PackageURL purl(
            String type, @Nullable String namespace, String name, String version, Map<String, String> qualifiers) {
        try {
            return new PackageURL(type, namespace, name, version, new TreeMap<>(qualifiers), null);
        } catch (MalformedPackageURLException e) {
            throw new IllegalArgumentException(e);
        }
    }
}
