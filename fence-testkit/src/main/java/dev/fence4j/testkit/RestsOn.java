package dev.fence4j.testkit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Names the guarantees without which a case cannot hold. For a backend that lacks one, the contract
 * asserts the refusal in place of the case. Those of a method add to those of its class.
 */
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@interface RestsOn {
  String[] value();
}
