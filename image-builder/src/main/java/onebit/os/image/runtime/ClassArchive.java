package onebit.os.image.runtime;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.InvokeDynamicEntry;
import java.lang.classfile.constantpool.LoadableConstantEntry;
import java.lang.classfile.constantpool.MethodHandleEntry;
import java.lang.classfile.constantpool.MethodTypeEntry;
import java.lang.invoke.MethodHandleInfo;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.zip.ZipFile;
import onebit.os.base.Io;
import onebit.os.tree.Content;

/**
 * The JVM's class-data archive: classes that are already parsed and verified. It is made from a list and not
 * from a run of the program, so that its bytes are reproducible. scripts/record-classes writes classes.txt.
 */
final class ClassArchive {
    static final String PATH = "/lib/server/classes.jsa";

    private ClassArchive() {}

    /** The sandbox holds the runtime and the jar where the image does. */
    static Content dump(JvmSandbox sandbox, Instant imageDate) throws IOException {
        var jar = BoxRuntime.HOME + "/" + BoxProgram.JAR;
        var jarOnHost = sandbox.root().resolve(jar.substring(1));
        // The JVM uses the archive only while the jar has the date that it had here.
        Files.setLastModifiedTime(jarOnHost, FileTime.from(imageDate));
        Files.writeString(
                sandbox.work().resolve("classes"),
                Io.resource(ClassArchive.class, "classes.txt") + ownClasses(jarOnHost));
        sandbox.java(
                BoxRuntime.HOME,
                // Set the collector and heap size: the archive records them, and their defaults depend on the host.
                "-Xshare:dump -XX:+UseG1GC -Xms256m -Xmx256m -Xlog:disable -Xlog:all=error"
                        + " -XX:SharedClassListFile=/work/classes -XX:SharedArchiveFile=/work/archive -cp " + jar);
        return Content.of(sandbox.work().resolve("archive"));
    }

    /** Lists all our classes and their lambdas, so that classes.txt needs no change when our code changes. */
    private static String ownClasses(Path jar) throws IOException {
        var lines = new StringBuilder();
        try (var zip = new ZipFile(jar.toFile())) {
            for (var entry : zip.stream()
                    .filter(one -> one.getName().matches("onebit/.*\\.class"))
                    .toList()) {
                var type = ClassFile.of().parse(zip.getInputStream(entry).readAllBytes());
                var name = type.thisClass().asInternalName();
                lines.append(name).append('\n');
                for (var constant : type.constantPool()) {
                    if (constant instanceof InvokeDynamicEntry call
                            && call.bootstrap()
                                    .bootstrapMethod()
                                    .reference()
                                    .name()
                                    .equalsString("metafactory")) {
                        var arguments = call.bootstrap().arguments().stream().map(ClassArchive::describe);
                        lines.append("@lambda-proxy %s %s %s %s\n"
                                .formatted(name, call.name(), call.type(), arguments.collect(joining(" "))));
                    }
                }
            }
        }
        return lines.toString();
    }

    /** A lambda's bootstrap argument, as -XX:DumpLoadedClassList writes it. */
    private static String describe(LoadableConstantEntry argument) {
        if (argument instanceof MethodHandleEntry handle) {
            var method = handle.reference();
            return "REF_%s %s %s %s"
                    .formatted(
                            MethodHandleInfo.referenceKindToString(handle.kind()),
                            method.owner().asInternalName(),
                            method.name(),
                            method.type());
        }
        return ((MethodTypeEntry) argument).descriptor().stringValue();
    }
}
