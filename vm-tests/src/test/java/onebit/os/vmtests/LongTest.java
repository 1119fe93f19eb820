package onebit.os.vmtests;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;

/** Marks a test, or a class of them, that only `run-tests --long` runs. Emulated boots on a slow host need the time. */
@Retention(RetentionPolicy.RUNTIME)
@Tag("long")
@Timeout(value = 40, unit = TimeUnit.MINUTES)
@interface LongTest {}
