<project default="test">
  <path id="jars"><fileset dir="/usr/share/java" includes="junit4.jar hamcrest.jar ant.jar ant-junit.jar"/><pathelement path="."/></path>
  <target name="test">
    <javac srcdir="." classpathref="jars" includeantruntime="false"/>
    <junit fork="true">
      <classpath refid="jars"/>
      <formatter classname="Verdicts" usefile="false"/>
      <formatter type="xml"/>
      <test name="shop.CartTest"/>
    </junit>
  </target>
</project>
