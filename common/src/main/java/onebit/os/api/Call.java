package onebit.os.api;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a record as a request of the API. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface Call {
    /** Its name on the wire. */
    String value();

    /** Whether the request is a job, which is saved before it starts and survives a lost connection or a power cut. */
    boolean job() default false;
}
