package onebit.os.image.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import onebit.os.base.AtomicFile;
import onebit.os.channel.Manifest;
import onebit.os.image.DiskImage;
import onebit.os.image.runtime.Library;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;

/** The manifest and the SBOM that stand beside an image. */
public record ManifestAndSbom(Content manifest, Content sbom) {
    public static final String MANIFEST_NAME = "1bit-os.manifest.json";
    public static final String SBOM_NAME = "1bit-os.cdx.json";

    /** The SBOM is cached, since its Java library is slow to load and a changed overlay does not affect it. */
    public static ManifestAndSbom of(Tree root, Store store) throws IOException {
        var text = root.require(Manifest.PATH);
        var manifest = Manifest.parse(text.bytes());
        var licences = Licences.files(manifest, root);
        var libraries = Library.inImage(root);
        var sbom = store.blob(
                CacheKey.of("sboms", ManifestAndSbom.class, text, licences, libraries, SourcePackage.statusIn(root)),
                out -> out.write(
                        Sbom.json(manifest, SourcePackage.of(manifest, root), libraries, Licences.names(licences))
                                .getBytes(UTF_8)));
        return new ManifestAndSbom(Content.of(text.bytes()), Content.of(sbom.bytes()));
    }

    /** From the image itself, since the files beside it may be another build's. */
    public static ManifestAndSbom of(DiskImage image, Store store) throws IOException {
        return DiskImage.withRoot(image.file(), root -> of(root, store));
    }

    public void writeBeside(Path image) throws IOException {
        AtomicFile.writeString(image.resolveSibling(MANIFEST_NAME), manifest.text());
        AtomicFile.writeString(image.resolveSibling(SBOM_NAME), sbom.text());
    }
}
